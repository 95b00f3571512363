# Writes OUTPUT, a C file that holds each of FILES (named from ROOT) as text for NVRTC.
set(names "")
set(texts "")
set(arrays "")
list(LENGTH FILES count)
foreach(name IN LISTS FILES)
    file(READ "${ROOT}/${name}" hex HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
    string(MAKE_C_IDENTIFIER "${name}" array)
    string(APPEND arrays "static const char ${array}[] = {${bytes}0};\n")
    string(APPEND names "\"${name}\", ")
    string(APPEND texts "${array}, ")
endforeach()
string(SHA256 digest "${arrays}")
file(WRITE "${OUTPUT}" "#include \"cuda/compiler.h\"
${arrays}
const int cprim_embedded_count = ${count};
const char *const cprim_embedded_names[] = {${names}};
const char *const cprim_embedded_texts[] = {${texts}};
const char cprim_embedded_digest[] = \"${digest}\";
")
