/* Prints a line for each matrix instruction, for the test that compiles them: its name, its architectures and
 * the compiler's options, with tabs between them. */
#include "agent/worker/benchmarks/matrix_instructions.h"

#include <stdio.h>

int main(void) {
    for (const Instruction *instruction = MATRIX_INSTRUCTIONS; instruction->name; instruction++) {
        AUTO_FREE char *options = instruction_options(instruction);
        printf("%s\t%s\t%s\n", instruction->name, instruction->architectures, options);
    }
    return 0;
}
