// The train layer's first source file replaces this one.
typedef int tp_train_placeholder;
