/* Transposes a column-major matrix of ELEMENT into one without gaps.
 *
 * A group of EDGE x ROWS work-items transposes an EDGE x EDGE square in local memory, so that its
 * reads and its writes both run along columns. */

kernel void transpose(global const ELEMENT *source, ulong offset, ulong ld, uint rows, uint columns,
                      global ELEMENT *target)
{
    local ELEMENT square[EDGE][EDGE + 1]; /* the padding avoids bank conflicts */
    const uint top = get_group_id(0) * EDGE, left = get_group_id(1) * EDGE;
    const uint x = get_local_id(0);

    for (uint y = get_local_id(1); y < EDGE; y += ROWS)
        if (top + x < rows && left + y < columns)
            square[y][x] = source[offset + (left + y) * ld + top + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint y = get_local_id(1); y < EDGE; y += ROWS)
        if (left + x < columns && top + y < rows)
            target[(ulong)(top + y) * columns + left + x] = square[x][y];
}
