// Appended to every source, so that the compiler itself describes the kernel's parameters.
// The description is text in a constant, which signature.py finds again in the compiled code.
// It includes nothing, since clang, hiprtc and NVRTC all have to accept it as it is.
namespace gt_probe {

template <class... T> struct List {};
template <int N> struct Rank : Rank<N - 1> {};
template <> struct Rank<0> {};

// Room for `Size` characters. With no room, it only counts them.
template <int Size> struct Text {
    char characters[Size + 1] = {};
    int length = 0;

    __host__ __device__ constexpr void put(char c) {
        if (length < Size) characters[length] = c;
        ++length;
    }
    // Leaves out what an assembler would escape, so the text reads the same in every kind of output.
    __host__ __device__ constexpr void word(const char* s) {
        for (; *s; ++s) put(*s < ' ' || *s > '~' || *s == '"' || *s == '\\' || *s == '|' ? '?' : *s);
        put('|');
    }
    __host__ __device__ constexpr void number(unsigned long long n) {
        unsigned long long unit = 1;
        while (n / unit >= 10) unit *= 10;
        for (; unit; unit /= 10) put(char('0' + n / unit % 10));
        put('|');
    }
};

template <class T> __host__ __device__ constexpr const char* name() { return __PRETTY_FUNCTION__; }

// A struct has as many fields as the most pairs of braces that can initialise it.
#define GT_ALL(...) __VA_ARGS__
#define GT_FIELDS(count, braces, names, types)                                          \
    template <class T, class Visit, class = decltype(T{GT_ALL braces})>                 \
    __host__ __device__ constexpr void fields(T& value, Visit& visit, Rank<count>) {    \
        auto& [GT_ALL names] = value;                                                   \
        visit.all(List<GT_ALL types>{}, GT_ALL names);                                  \
    }
template <class T, class Visit>
__host__ __device__ constexpr void fields(T&, Visit& visit, Rank<0>) { visit.all(List<>{}); }
#ifndef GT_OPAQUE_STRUCTS
GT_FIELDS_OF_EACH_COUNT
#endif

// Each type is written as its name, size and kind, and then what the kind needs.
// Structs are followed through `Depth` pointers, because one may point to its own type.
template <class T, int Depth> struct Kind;

template <class T, int Depth, class Out> __host__ __device__ constexpr void describe(Out& out) {
    out.word(name<T>());
    Kind<T, Depth>::write(out);
}

template <int Depth, class Out, class... T>
__host__ __device__ constexpr void describe_each(Out& out, List<T...>) {
    out.number(sizeof...(T));
    (describe<T, Depth>(out), ...);
}

// Lays a struct over an array of bytes. A field's offset is the byte that has the same address.
template <class T, int Depth, class Out> struct Layout {
    Out& out;
    union Overlay {
        char bytes[sizeof(T)];
        T value;
        __host__ __device__ constexpr Overlay() : bytes{} {}
    } overlay = {};
    unsigned offset = 0;

    template <class Field> __host__ __device__ constexpr void find(Field& field) {
#ifdef __CUDACC_RTC__  // NVRTC cannot compare those addresses, so there we follow C's usual rule
        offset = (offset + alignof(Field) - 1) / alignof(Field) * alignof(Field);
#else
        while ((const void*)__builtin_addressof(field) != &overlay.bytes[offset]) ++offset;
#endif
        out.number(offset);
        offset += sizeof(Field);
    }
    template <class Types, class... Field>
    __host__ __device__ constexpr void all(Types types, Field&... field) {
        describe_each<Depth>(out, types);
        (find(field), ...);
        // Not a constant if the fields fail to fill the struct: it is then passed as plain bytes.
        if (offset && (offset > sizeof(T) || offset + alignof(T) <= sizeof(T))) __builtin_unreachable();
    }
};

template <class T, class Out> __host__ __device__ constexpr void head(Out& out, const char* kind) {
    out.number(sizeof(T));
    out.word(kind);
}

template <class T, int Depth, class = void> struct Value {  // void, functions, undefined structs
    template <class Out> __host__ __device__ static constexpr void write(Out& out) {
        head<char>(out, "void");
    }
};
template <class T, int Depth> struct Value<T, Depth, decltype(void(sizeof(T)))> {
    template <class Out> __host__ __device__ static constexpr void write(Out& out) {
        if constexpr (__is_enum(T)) {
            Kind<__underlying_type(T), Depth>::write(out);
        } else if constexpr (__is_class(T) && __is_aggregate(T) && sizeof(T) <= 4096 && Depth > 0) {
            head<T>(out, "struct");
            Layout<T, Depth, Out> layout{out};
            fields(layout.overlay.value, layout, Rank<GT_MOST_FIELDS>{});
        } else {
            head<T>(out, "value");
            out.word(name<T>());
        }
    }
};

template <class T, int Depth> struct Kind : Value<T, Depth> {};
template <class T, int Depth> struct Kind<const T, Depth> : Kind<T, Depth> {};
template <class T, int Depth> struct Kind<volatile T, Depth> : Kind<T, Depth> {};
template <class T, int Depth> struct Kind<const volatile T, Depth> : Kind<T, Depth> {};

template <class T> constexpr bool is_const = false;
template <class T> constexpr bool is_const<const T> = true;

template <class T, int Depth> struct Kind<T*, Depth> {
    template <class Out> __host__ __device__ static constexpr void write(Out& out) {
        head<T*>(out, is_const<T> ? "const pointer" : "pointer");
        describe<T, Depth - 1>(out);
    }
};
template <class T, int Depth> struct Kind<T* __restrict__, Depth> : Kind<T*, Depth> {};

template <class T, int N, int Depth> struct Array {
    template <class Out> __host__ __device__ static constexpr void write(Out& out) {
        head<T[N]>(out, "array");
        describe<T, Depth>(out);
    }
};
template <class T, int N, int Depth> struct Kind<T[N], Depth> : Array<T, N, Depth> {};
template <class T, int N, int Depth> struct Kind<const T[N], Depth> : Array<T, N, Depth> {};

template <int Size, class... T> __host__ __device__ constexpr Text<Size> table(List<T...> types) {
    Text<Size> out;
    out.word("GT_SIGNATURE");
    describe_each<2>(out, types);
    out.word("GT_END");
    return out;
}

template <class... T> __host__ __device__ List<T...> parameters(void (*)(T...));
template <class Kernel> using Parameters = decltype(parameters(Kernel{}));
template <class Kernel> using Table = Text<table<0>(Parameters<Kernel>{}).length>;

template <class Kernel> __host__ __device__ constexpr Table<Kernel> signature() {
    return table<table<0>(Parameters<Kernel>{}).length>(Parameters<Kernel>{});
}

}  // namespace gt_probe
