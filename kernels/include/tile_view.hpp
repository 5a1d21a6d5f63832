// A tile of a row-major matrix in global memory, with its ragged edges taken care of: outside the
// matrix, loads give zeros and stores do nothing. No lane has to branch.
#pragma once
#include "port.hpp"
#include "types.hpp"

// One access moves at most `AlignBytes`, and so lies wholly inside the matrix or wholly outside.
template <class T, int TileRows, bool PadRows, bool PadCols, int AlignBytes, bool WideOffsets>
class TileView {
    using Memory = If<WideOffsets, WideWindow, Window>;
    using Offset = typename Memory::Offset;

    Memory window;
    Offset row_bytes;
    int cols;

    // The window ends with the matrix's last row. Columns past the end need a test of their own.
    __device__ Offset offset(unsigned row, unsigned col) const {
        constexpr Offset Outside = Offset(1) << (8 * sizeof(Offset) - 1);
        const Offset inside = row * row_bytes + col * unsigned(sizeof(T));
        return PadCols && int(col) >= cols ? Outside : inside;
    }

public:
    // `Count` neighbours in a row, in as few pieces as their alignment allows.
    template <int Count> static constexpr int PieceBytes = smaller(Count * sizeof(T), AlignBytes);
    template <int Count> static constexpr int Pieces = Count * sizeof(T) / PieceBytes<Count>;
    template <int Count> using Run = Array<Bits<PieceBytes<Count>>, Pieces<Count>>;

    TileView() = default;

    // The matrix goes on for `rows` and `cols` from `corner`. If either has run out, so has the view.
    __device__ TileView(const T* corner, int64 stride, int rows, int cols)
        : row_bytes(stride * sizeof(T)), cols(cols) {
        const Offset bytes = (PadRows ? smaller(rows, TileRows) : TileRows) * row_bytes;
        window = Memory(corner, rows > 0 && cols > 0 ? bytes : 0);
    }

    template <int Count> __device__ Run<Count> load(unsigned row, unsigned col) const {
        Run<Count> run;
#pragma unroll
        for (int i = 0; i < Pieces<Count>; ++i) {
            const Offset at = offset(row, col + i * Count / Pieces<Count>);
            run[i] = window.template load<PieceBytes<Count>>(at);
        }
        return run;
    }

    template <int Count>
    __device__ void store(unsigned row, unsigned col, const Array<T, Count>& values) const {
        const auto run = bits_as<Run<Count>>(values);
#pragma unroll
        for (int i = 0; i < Pieces<Count>; ++i)
            window.store(offset(row, col + i * Count / Pieces<Count>), run[i]);
    }

    __device__ void copy_to_lds(unsigned row, unsigned col, void* lds) const {
        window.copy_to_lds(offset(row, col), lds);
    }
};
