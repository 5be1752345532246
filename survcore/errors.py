"""The one error that users are meant to read."""


class InputError(ValueError):
    """A table, file or setting that can't be used. The message names the cause and the remedy, in plain text.

    It names no flag and no control. `fields` are the choices that the remedy sets, for the command to name as flags.
    """

    def __init__(self, *problem: object, fields: tuple[str, ...] = ()) -> None:
        super().__init__(*problem)
        self.fields = fields
