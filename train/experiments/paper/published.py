"""The figures of Shao, Zhang, Cheng and Zhang, in percent. Their data are human games."""

# Wins, losses and draws. Where the paper gives two of the three, the third is what is left.
INITIAL = (27.5, 58.3, 14.2)
INITIAL_WITH_MCTS = (32.6, 56.7, 10.7)
CONTROL_AGAINST_FLAT = (57.9, 30.4, 11.7)

# Wins against a network trained on as many demonstrations, by generation: its tables 2 and 3.
AGAINST_EQUAL_DATA = {
    "mcts": (53.4, 55.5, 55.9, 56.2, 57.1, 59.7),
    "htn": (56.7, 57.2, 58.4, 60.1, 62.3, 65.7),
}
GAMES = 200  # in a generation
LEVEL_AT_GENERATION = {"mcts": 5, "htn": 4}

# Generation 6's wins against the control and against equal data, by sight: its table 4.
UNDER_FOG = {
    "mcts": {3: (51.7, 63.8), 5: (50.3, 62.4), 7: (48.2, 60.1)},
    "htn": {3: (52.0, 68.3), 5: (50.6, 67.1), 7: (49.8, 66.3)},
}
