#include "powers.h"

kernel void cubes(global int* out) { out[get_global_id(0)] = cubed(get_global_id(0)); }
