#!/bin/sh
# Writes the C that embeds the given files in the executable, as lua/binding.h declares them.
set -eu
echo '#include "lua/binding.h"'
index=0
for file; do
    index=$((index + 1))
    printf '__asm__(".pushsection .rodata\\nstart%d: .incbin \\"%s\\"\\nend%d:\\n.popsection");\n' $index "$file" $index
    printf 'extern const char start%d[] __attribute__((visibility("hidden"))), end%d[] __attribute__((visibility("hidden")));\n' $index $index
done
echo 'const struct embedded_file embedded_files[] = {'
index=0
for file; do
    index=$((index + 1))
    printf '    {"%s", start%d, end%d},\n' "$file" $index $index
done
echo '    {0}};'
