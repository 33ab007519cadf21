// The infer layer's first source file replaces this one.
typedef int tp_infer_placeholder;
