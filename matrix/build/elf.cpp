#include "matrix/build/elf.hpp"

#include <gelf.h>

#include <memory>

#include "support/hash.hpp"

namespace flagrace::matrix {

binary_facts inspect_binary(const fs::path& file, std::string_view own_folder) {
  std::string bytes = read_file(file);
  for (std::size_t at = 0;
       !own_folder.empty() && (at = bytes.find(own_folder, at)) != std::string::npos;) {
    bytes.replace(at, own_folder.size(), own_folder.size(), '*');
  }
  ::elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(::elf_memory(bytes.data(), bytes.size()),
                                                ::elf_end);
  const auto name_at = [&](std::size_t table, std::size_t offset) {
    const char* name = ::elf_strptr(elf.get(), table, offset);
    return std::string(name != nullptr ? name : "");
  };
  std::size_t section_names = 0;
  ::elf_getshdrstrndx(elf.get(), &section_names);

  binary_facts facts;
  std::string hashes;
  for (Elf_Scn* at = nullptr; (at = ::elf_nextscn(elf.get(), at)) != nullptr;) {
    GElf_Shdr section;
    Elf_Data* data = ::elf_getdata(at, nullptr);
    if (::gelf_getshdr(at, &section) == nullptr || data == nullptr) continue;
    GElf_Sym symbol;
    for (int i = 0; section.sh_type == SHT_SYMTAB && ::gelf_getsym(data, i, &symbol); ++i) {
      if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF) continue;
      facts.functions.insert(
          {name_at(section.sh_link, symbol.st_name), {symbol.st_value, symbol.st_size}});
    }
    // The entries of a chain name each other by their distance.
    GElf_Verneed library{.vn_next = section.sh_type == SHT_GNU_verneed};
    for (int i = 0; library.vn_next != 0 && ::gelf_getverneed(data, i, &library);
         i += static_cast<int>(library.vn_next)) {
      GElf_Vernaux version{.vna_next = library.vn_aux};
      for (int k = i; version.vna_next != 0 &&
                      ::gelf_getvernaux(data, k += static_cast<int>(version.vna_next), &version);) {
        facts.needed_versions.push_back(name_at(section.sh_link, version.vna_name));
      }
    }
    if ((section.sh_flags & SHF_ALLOC) == 0 || section.sh_type == SHT_NOTE) continue;
    const std::string hash =
        hash_of({static_cast<const char*>(data->d_buf), data->d_buf != nullptr ? data->d_size : 0});
    hashes += hash + std::to_string(section.sh_size);
    if ((section.sh_flags & SHF_EXECINSTR) != 0) facts.code_bytes += section.sh_size;
    if (name_at(section_names, section.sh_name) == ".nv_fatbin") facts.device_code_hash = hash;
  }
  if (!hashes.empty()) facts.code_hash = hash_of(hashes);
  return facts;
}

std::set<std::pair<std::string, std::uint64_t>> function_sizes(const std::vector<fs::path>& files) {
  std::set<std::pair<std::string, std::uint64_t>> sizes;
  for (const fs::path& file : files) {
    for (const auto& [name, range] : inspect_binary(file).functions)
      sizes.emplace(name, range.size);
  }
  return sizes;
}

}  // namespace flagrace::matrix
