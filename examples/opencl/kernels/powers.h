#pragma once

inline int cubed(int x) { return x * x * x; }
