"""The compiled inner loop of `networks`. It adds in single precision, because sclite's ties depend on it."""

import numpy as np
from numba import njit

# Each arc's cost as a gap; the arcs before each, end to end; and where each arc's share of those begins.
Network = tuple[np.ndarray, np.ndarray, np.ndarray]


@njit(cache=True)
def cheapest_path(rows: Network, columns: Network, same: np.ndarray, substitution: int) -> np.ndarray:
    """Give the arcs read at each step, with 0 on the side that is skipped."""
    row_gaps, rows_before, row_bounds = rows
    column_gaps, columns_before, column_bounds = columns
    height, width = len(row_gaps) - 1, len(column_gaps) - 1
    table = np.zeros((height, width), np.float32)

    def cheapest_before(row: int, column: int, up: bool, left: bool) -> tuple[np.float32, int, int]:
        """Give the cheapest cell one arc back, on one side or on both."""
        least, best_row, best_column = np.float32(np.inf), row, column
        for above in range(row_bounds[row], row_bounds[row + 1] if up else row_bounds[row] + 1):
            for beside in range(
                column_bounds[column], column_bounds[column + 1] if left else column_bounds[column] + 1
            ):
                from_row = rows_before[above] if up else row
                from_column = columns_before[beside] if left else column
                if table[from_row, from_column] < least:
                    least = table[from_row, from_column]
                    best_row = from_row
                    best_column = from_column
        return least, best_row, best_column

    def best_move(row: int, column: int) -> tuple[np.float32, int, int]:
        """Give a cell's cost and the cell before it. Ties go to the diagonal, then to the insertion."""
        diagonal, diagonal_row, diagonal_column = cheapest_before(row, column, True, True)
        deletion, from_row, _ = cheapest_before(row, column, True, False)
        insertion, _, from_column = cheapest_before(row, column, False, True)
        diagonal += np.float32(0 if same[row, column] else substitution)
        deletion += row_gaps[row]
        insertion += column_gaps[column]
        if diagonal <= deletion and diagonal <= insertion:
            return diagonal, diagonal_row, diagonal_column
        return (deletion, from_row, column) if deletion < insertion else (insertion, row, from_column)

    for row in range(height):
        for column in range(0 if row else 1, width):
            table[row, column] = best_move(row, column)[0]
    path = np.zeros((height + width, 2), np.int64)
    first = len(path)
    _, row, column = cheapest_before(height, width, True, True)
    while row or column:
        _, next_row, next_column = best_move(row, column)
        first -= 1
        path[first, 0] = row * (next_row != row)
        path[first, 1] = column * (next_column != column)
        row, column = next_row, next_column
    return path[first:]
