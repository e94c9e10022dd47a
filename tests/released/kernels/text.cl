// A module that is embedded as text.
__kernel void clear(__global int* out) { *out = 0; }
