/* A small kernel that SALT makes new to the compiler each time. */
kernel void salted(global uint *word) {
    *word = RANDOM_WORDS(*word, SALT);
}
