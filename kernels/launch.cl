/* The least that a kernel can do and still prove that it ran. Two that overlap lose a count. */
kernel void count(global uint *counter) {
    ++*counter;
}
