extern "C" void not_linked(float* x) {}
