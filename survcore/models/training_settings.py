"""The settings of the training loop and the search, which every network has."""

from math import inf

from survcore.models.settings import TIES, Setting

SEARCH_SETTINGS = (
    Setting(
        "n_trials",
        "Trials",
        "How many settings a search tries.",
        "int",
        1,
        500,
        limits=(1, inf),
        tunable=False,
    ),
    Setting(
        "pruning",
        "Drop weak trials early",
        "A search trains every trial briefly, and only the best ones in full.",
        "bool",
        tunable=False,
    ),
)

TRAINING_SETTINGS = (
    Setting(
        "learning_rate",
        "Learning rate",
        "The size of each learning step. Too small learns slowly; too large never settles.",
        "float",
        1e-7,
        0.1,
        log=True,
        limits=(1e-12, inf),
    ),
    Setting(
        "weight_decay",
        "Weight decay",
        "Pulls the weights towards zero, for a smoother model.",
        "float",
        0,
        2,
        limits=(0, inf),
    ),
    Setting(
        "n_epochs",
        "Epochs",
        "Passes over the training patients. Early stopping may end sooner.",
        "int",
        1,
        2000,
        limits=(1, inf),
    ),
    Setting(
        "batch_size",
        "Batch size",
        "The most patients in one learning step. Without one, every step sees them all.",
        "int",
        2,
        8192,
        optional=True,
        limits=(2, inf),
    ),
    Setting(
        "n_members",
        "Networks averaged",
        "Averaging several networks steadies the result. Early stopping rounds this up to whole sets of folds.",
        "int",
        1,
        50,
        optional=True,
    ),
    Setting(
        "early_stopping",
        "Early stopping",
        "Keep the weights of the epoch that did best on training patients set aside for the purpose.",
        "bool",
    ),
    Setting(
        "patience",
        "Patience",
        "How many epochs without improvement end the training.",
        "int",
        1,
        200,
        limits=(1, inf),
    ),
    Setting(
        "calibrate",
        "Calibrate risks",
        "Rescale the risks to what held on patients set aside, so that memorising can't make them extreme.",
        "bool",
        tunable=False,
    ),
    Setting(
        "compress",
        "Compress wide data",
        "With more columns than patients, train on an exact rotation into fewer columns. Much faster.",
        "bool",
        tunable=False,
    ),
    TIES,
    Setting(
        "n_folds",
        "Inner folds",
        "The parts into which the training patients are split to stop training, judge trials and calibrate.",
        "int",
        2,
        20,
        tunable=False,
    ),
    *SEARCH_SETTINGS,
)
