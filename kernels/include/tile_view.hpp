// A tile of a row-major matrix in global memory, with its ragged edges taken care of: outside the
// matrix, loads give zeros and stores do nothing. No lane has to branch.
#pragma once
#include "port.hpp"
#include "types.hpp"

// Where a lane's access starts: row `down + row`, column `col`. `down` is the same in every lane,
// so accesses that differ only in that can share their address arithmetic.
struct Place {
    unsigned down, row, col;
};

// One access moves at most `AlignBytes`, and so lies wholly inside the matrix or wholly outside.
template <class T, int TileRows, bool PadRows, bool PadCols, int AlignBytes, bool WideOffsets>
class TileView {
    using Memory = If<WideOffsets, WideWindow, Window>;
    using Offset = typename Memory::Offset;

    Memory window;
    Offset row_bytes;
    int cols;

    // The window ends with the matrix's last row. Columns past the end need a test of their own.
    __device__ Offset offset(Place at, unsigned further) const {
        constexpr Offset Outside = Offset(1) << (8 * sizeof(Offset) - 1);
        const unsigned col = at.col + further;
        const Offset inside = at.row * row_bytes + col * unsigned(sizeof(T));
        return (PadCols && int(col) >= cols ? Outside : inside) + at.down * row_bytes;
    }

public:
    // `Count` neighbours in a row, in as few pieces as their alignment allows.
    template <int Count> static constexpr int PieceBytes = smaller(Count * sizeof(T), AlignBytes);
    template <int Count> static constexpr int Pieces = Count * sizeof(T) / PieceBytes<Count>;
    template <int Count> using Run = Array<Bits<PieceBytes<Count>>, Pieces<Count>>;

    TileView() = default;

    // The matrix goes on for `rows` and `cols` from `corner`. With none left, the view is empty.
    __device__ TileView(const T* corner, int64 stride, int rows, int cols)
        : row_bytes(stride * sizeof(T)), cols(cols) {
        const Offset bytes = (PadRows ? smaller(rows, TileRows) : TileRows) * row_bytes;
        window = Memory(corner, rows > 0 && cols > 0 ? bytes : 0);
    }

    template <int Count> __device__ Run<Count> load(Place at) const {
        Run<Count> run;
        unrolled<Pieces<Count>>([&](int i) {
            run[i] = window.template load<PieceBytes<Count>>(offset(at, i * Count / Pieces<Count>));
        });
        return run;
    }

    template <int Count> __device__ void store(Place at, const Array<T, Count>& values) const {
        const auto run = bits_as<Run<Count>>(values);
        unrolled<Pieces<Count>>(
            [&](int i) { window.store(offset(at, i * Count / Pieces<Count>), run[i]); });
    }

    __device__ void copy_to_lds(Place at, void* lds) const {
        window.copy_to_lds(offset(at, 0), lds);
    }
};
