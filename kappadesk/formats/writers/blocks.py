from collections.abc import Iterable, Iterator

BLOCK_CHARACTERS = 128 * 1024


def in_blocks(lines: Iterable[str]) -> Iterator[str]:
    """A web server pays for each piece that it sends, so short lines are joined."""
    block, length = [], 0
    for line in lines:
        block.append(line)
        length += len(line)
        if length >= BLOCK_CHARACTERS:
            yield "".join(block)
            block, length = [], 0
    if block:
        yield "".join(block)
