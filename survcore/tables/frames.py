"""Bringing a DataFrame of any dtypes to the form that its CSV would be read in."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api import types

from survcore.arrays import Floats
from survcore.tables.cells import CellReader
from survcore.tables.names import names_an_id
from survcore.tables.values import number_blocks, number_columns


def assemble(columns: Iterable[Floats | pd.Categorical], names: list[str], index: pd.Index) -> pd.DataFrame:
    """A frame whose numbers lie in one block, filled as the columns arrive so that none is held twice."""
    numbers = np.empty((len(names), len(index)))
    number_names: list[str] = []
    text: dict[str, pd.Categorical] = {}
    for name, column in zip(names, columns, strict=True):
        if isinstance(column, pd.Categorical):
            text[name] = column
        else:
            numbers[len(number_names)] = column
            number_names.append(name)
    block = pd.DataFrame(numbers[: len(number_names)].T, index=index, columns=number_names, copy=False)
    if not text:
        return block
    return pd.concat([block, pd.DataFrame(text, index=index)], axis=1, copy=False).reindex(columns=names, copy=False)


def typed_frame(frame: pd.DataFrame, names: list[str], reader: CellReader) -> pd.DataFrame:
    """Float64 and text columns, with the rows numbered from 1."""
    ready: dict[int, Floats] = {}
    positions = number_columns(frame).nonzero()[0]
    for part, block in number_blocks(frame, positions):
        finite = np.isinf(block).sum(axis=0) == 0
        ready.update(
            (position, values)
            for position, values, keep in zip(positions[part], reader.without_codes(block).T, finite, strict=True)
            if keep and not names_an_id(names[position])
        )
    columns = (
        ready.pop(position) if position in ready else typed_column(name, frame.iloc[:, position], reader)
        for position, name in enumerate(names)
    )
    return assemble(columns, names, pd.RangeIndex(1, len(frame) + 1))


def typed_column(name: str, column: pd.Series, reader: CellReader) -> Floats | pd.Categorical:
    if types.is_timedelta64_dtype(column.dtype):
        column = column / pd.Timedelta(days=1)
    if types.is_integer_dtype(column.dtype) or types.is_float_dtype(column.dtype):
        numbers = column.to_numpy(np.float64, na_value=np.nan)
        shorter = column.dtype in (np.float32, pd.Float32Dtype())  # 0.1 must stay 0.1, not 0.10000000149
        if shorter:
            return reader.read(name, pa.chunked_array([pa.array(numbers.astype(np.float32)).cast(pa.string())]))
        if not (np.abs(numbers) >= 1e15).any() and not (names_an_id(name) and (numbers % 1 > 0).any()):
            return reader.without_codes(numbers)
    text = column.astype(str).to_numpy(object)
    return reader.read(name, pa.chunked_array([pa.array(text, pa.string(), mask=column.isna().to_numpy(bool))]))
