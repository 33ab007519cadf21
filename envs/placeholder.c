// The envs layer's first source file replaces this one.
typedef int tp_envs_placeholder;
