"""Plots strength against simulations, from the folder of examples/sweeps/simulations.toml."""

import sys

from jaxrts.train.experiments.report import plots
from jaxrts.train.experiments.sweep.summary import panel_scores, summarise

summary = summarise(sys.argv[1])
scores = {
    int(row["label"].split()[-1]): 100 * panel_scores(row["results"][0]["matches"])
    for row in summary["rows"]
}
counts = sorted(scores)
lines = {"score against 8 simulations, %": {"htn:pretrained": [scores[n] for n in counts]}}
figure = plots.panels("simulations a task", counts, lines, log=True)
figure.set_size_inches(6, 3.4)
figure.axes[0].set_xticks(counts, map(str, counts))
figure.axes[0].axhline(50, color="grey", linestyle=":")
figure.savefig(sys.argv[2], dpi=110)
