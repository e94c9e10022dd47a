// The types for one format of 8 bits. Their constructors saturate.
//
// cuda_fp8.h includes this for each `PTX_KIND`, with names in `PTX_ONE`, `PTX_PAIR` and `PTX_FOUR`.

struct PTX_ONE {
    __nv_fp8_storage_t __x;

    PTX_ONE() = default;
    explicit PTX_ONE(double value) : __x(ptx_cpu::to_fp8(value, __NV_SATFINITE, PTX_KIND)) {}
    explicit PTX_ONE(float value) : __x(ptx_cpu::to_fp8(value, __NV_SATFINITE, PTX_KIND)) {}
    explicit PTX_ONE(__half value) : PTX_ONE(__half2float(value)) {}
    explicit PTX_ONE(__nv_bfloat16 value) : PTX_ONE(__bfloat162float(value)) {}

    explicit operator float() const { return ptx_cpu::fp8_format(PTX_KIND).widen(__x); }
    explicit operator double() const { return float(*this); }
    explicit operator __half() const { return __float2half(float(*this)); }
    explicit operator __nv_bfloat16() const { return __float2bfloat16(float(*this)); }
    explicit operator bool() const { return float(*this) != 0; }

#define PTX_TO(T) \
    explicit operator T() const { return ptx_cpu::to_integer<T>(float(*this)); }

#define PTX_FROM_AND_TO(T)                                \
    explicit PTX_ONE(T value) : PTX_ONE(double(value)) {} \
    PTX_TO(T)

    PTX_FROM_AND_TO(short)
    PTX_FROM_AND_TO(unsigned short)
    PTX_FROM_AND_TO(int)
    PTX_FROM_AND_TO(unsigned)
    PTX_FROM_AND_TO(long)
    PTX_FROM_AND_TO(unsigned long)
    PTX_FROM_AND_TO(long long)
    PTX_FROM_AND_TO(unsigned long long)
    PTX_TO(char)
    PTX_TO(signed char)
    PTX_TO(unsigned char)

#undef PTX_FROM_AND_TO
#undef PTX_TO
};

struct PTX_PAIR {
    __nv_fp8x2_storage_t __x;

    PTX_PAIR() = default;
    explicit PTX_PAIR(double2 v) : __x(__nv_cvt_double2_to_fp8x2(v, __NV_SATFINITE, PTX_KIND)) {}
    explicit PTX_PAIR(float2 v) : __x(__nv_cvt_float2_to_fp8x2(v, __NV_SATFINITE, PTX_KIND)) {}
    explicit PTX_PAIR(__half2 v) : PTX_PAIR(__half22float2(v)) {}
    explicit PTX_PAIR(__nv_bfloat162 v) : PTX_PAIR(__bfloat1622float2(v)) {}

    explicit operator __half2() const { return __nv_cvt_fp8x2_to_halfraw2(__x, PTX_KIND); }
    explicit operator float2() const { return __half22float2(operator __half2()); }
};

struct PTX_FOUR {
    __nv_fp8x4_storage_t __x;

    PTX_FOUR() = default;
    explicit PTX_FOUR(float4 v) : __x(join(float2{v.x, v.y}, float2{v.z, v.w})) {}
    explicit PTX_FOUR(double4 v) : __x(join(double2{v.x, v.y}, double2{v.z, v.w})) {}
    explicit PTX_FOUR(__half2 low, __half2 high) : __x(join(low, high)) {}
    explicit PTX_FOUR(__nv_bfloat162 low, __nv_bfloat162 high) : __x(join(low, high)) {}

    explicit operator float4() const {
        const float2 low = float2(ptx_cpu::bit_cast<PTX_PAIR>(__x));
        const float2 high = float2(ptx_cpu::bit_cast<PTX_PAIR>(__x >> 16));
        return {low.x, low.y, high.x, high.y};
    }

  private:
    template <class Pair> static unsigned join(Pair low, Pair high) {
        return unsigned(PTX_PAIR(high).__x) << 16 | PTX_PAIR(low).__x;
    }
};

#undef PTX_KIND
#undef PTX_FOUR
#undef PTX_PAIR
#undef PTX_ONE
