# Writes OUTPUT, a C file that embeds each of FILES (named from ROOT) as text for NVRTC, and a digest of them all.
list(LENGTH FILES count)
foreach(name IN LISTS FILES)
    file(SHA256 "${ROOT}/${name}" digest)
    string(APPEND digests "${name} ${digest}\n")
    string(APPEND names "\"${name}\", ")
    string(APPEND texts "(const char[]){\n#embed \"${ROOT}/${name}\" suffix(,)\n0},\n")
endforeach()
string(SHA256 digest "${digests}")
file(WRITE "${OUTPUT}" "#include \"cuda/compiler.h\"
const int cprim_embedded_count = ${count};
const char *const cprim_embedded_names[] = {${names}};
const char *const cprim_embedded_texts[] = {${texts}};
const char cprim_embedded_digest[] = \"${digest}\";
")
