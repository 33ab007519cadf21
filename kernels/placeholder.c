// The kernels layer's first source file replaces this one.
typedef int tp_kernels_placeholder;
