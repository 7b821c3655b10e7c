"""A planning call as a tree in the terminal."""

from rich.text import Text
from rich.tree import Tree

from jaxrts.view.recording import Moment, Node


def plan_tree(moment: Moment) -> Tree:
    """Names are put in as `Text`, so that none is read as markup."""
    root = Tree(Text(f"Plan at tick {moment.tick:,}"), guide_style="dim")
    for candidate in moment.candidates:
        notes = []
        if candidate.task == moment.chosen:
            notes.append("asked for" if candidate.asked else "chosen")
        if candidate.task == moment.preferred and notes != ["chosen"]:
            notes.append("the planner's choice")
        heading = Text.assemble(
            (f'"{candidate.instruction}"', "bold"),
            f"  value {candidate.q:+.3f}, visits {candidate.visits}, prior {candidate.prior:.0%}",
            (f"  <- {', '.join(notes)}" if notes else "", "bold magenta"),
        )
        _add(root.add(heading), candidate.tree)
    if not moment.candidates:
        root.add(Text("No task has a decomposition that applies."))
    return root


def _add(parent: Tree, node: Node) -> None:
    if node.step:
        label = Text.assemble((f"{node.step.number}. ", "magenta"), node.step.text)
    else:
        label = Text.assemble(
            (node.name, "cyan"), (f": {node.method}" if node.method else "", "dim")
        )
    branch = parent.add(label)
    for child in node.children:
        _add(branch, child)
