"""The layer of which the link head and its corrector are made."""

from torch import Tensor, nn


class CellBlock(nn.Module):
    """Updates each cell from its eight neighbours, and from the strongest signals in its row and its column."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.neighbours = nn.Conv2d(channels, channels, 3, padding=1)
        self.row, self.column, self.output = (nn.Linear(channels, channels) for _ in range(3))

    def forward(self, cells: Tensor, mask: Tensor) -> Tensor:
        """(batch, T, S, channels), (batch, T, S, 1) -> (batch, T, S, channels)"""
        active = (cells * mask).relu_()  # padding becomes 0, so it affects neither the convolution nor the maxima
        near = self.neighbours(active.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        near += self.row(active.amax(2, keepdim=True))
        near += self.column(active.amax(1, keepdim=True))
        return self.output(near.relu_()).add_(cells)
