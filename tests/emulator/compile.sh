# Usage: compile.sh COMPILER SOURCE_ROOT DRIVER_FILE SOURCE_TEXT NVRTC_OPTION...
# Prints the kernel as a shared object. It is linked without -fsanitize=thread, because the driver has those hooks.
set -eu
compiler=$1 root=$2 driver=$3 source=$4
shift 4
macros=
for option; do
    case $option in
    --gpu-architecture=sm_*) macros="$macros -DARCHITECTURE=${option#*sm_}" ;;
    esac
done
compile() {
    printf '%s' "$source" | "$compiler" -x c -std=c23 -Wall -Werror $macros -I "$root/tests/emulator" -I "$root/src" "$@" -
}
if [ -n "${CPRIM_EMULATOR_SYNTAX_ONLY:-}" ]; then
    compile -fsyntax-only
    exit
fi
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
compile -Og -g1 -fPIC -fno-strict-aliasing -fsanitize=thread,undefined -fno-sanitize=pointer-overflow,null,object-size \
    -fno-sanitize-recover -c -o "$work/kernel.o"
"$compiler" -shared -fsanitize=undefined "$work/kernel.o" "$driver" -lm -o "$work/kernel.so"
cat "$work/kernel.so"
