#include "jit/input/readers.h"

#include "support/files.h"

#include <llvm/Support/Path.h>
#include <llvm/Support/xxhash.h>

namespace kweld::jit {
namespace {

namespace vfs = llvm::vfs;

std::string without_dots(const llvm::Twine &path, bool parents_too) {
  llvm::SmallString<128> text;
  path.toVector(text);
  llvm::sys::path::remove_dots(text, parents_too);
  return text.str().str();
}

vfs::Status status_of(const llvm::Twine &path, llvm::sys::fs::UniqueID id, std::size_t size,
                      llvm::sys::fs::file_type type) {
  return {path, id, {}, 0, 0, size, type, llvm::sys::fs::all_read};
}

class TextFile : public vfs::File {
public:
  TextFile(std::string path, std::string_view text) : path_(std::move(path)), text_(text) {}

  /// Two spellings of one file's path must have one identity, for `#pragma once`.
  llvm::ErrorOr<vfs::Status> status() override {
    return status_of(path_,
                     {llvm::xxh3_64bits(text_), llvm::xxh3_64bits(without_dots(path_, true))},
                     text_.size(), llvm::sys::fs::file_type::regular_file);
  }
  llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>> getBuffer(const llvm::Twine &name,
                                                               std::int64_t, bool, bool) override {
    return llvm::MemoryBuffer::getMemBufferCopy(text_, name);
  }
  std::error_code close() override { return {}; }

private:
  std::string path_;
  std::string text_;
};

class IncludeFiles : public vfs::FileSystem {
public:
  IncludeFiles(const TranslationUnit &unit, std::vector<IncludedFile> *tried)
      : unit_(unit), tried_(tried) {}

  /// Every folder seems to exist, so that Clang asks for each file that could shadow another.
  llvm::ErrorOr<vfs::Status> status(const llvm::Twine &path) override {
    return status_of(path, {0, llvm::xxh3_64bits(without_dots(path, false))}, 0,
                     llvm::sys::fs::file_type::directory_file);
  }

  llvm::ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const llvm::Twine &path) override {
    if (const auto text = content_of(without_dots(path, false)))
      return std::make_unique<TextFile>(path.str(), *text);
    return std::make_error_code(std::errc::no_such_file_or_directory);
  }

  vfs::directory_iterator dir_begin(const llvm::Twine &, std::error_code &) override { return {}; }
  std::error_code setCurrentWorkingDirectory(const llvm::Twine &) override { return {}; }
  llvm::ErrorOr<std::string> getCurrentWorkingDirectory() const override { return "/"; }

private:
  std::optional<std::string_view> content_of(const std::string &path) {
    if (path == base_header_path)
      return opencl_base_header();
    if (path == whole_header_path)
      return opencl_whole_header();
    for (const IncludedFile &header : unit_.headers)
      if (header.content && without_dots(header.path, true) == without_dots(path, true))
        return header.content;
    for (const IncludedFile &file : tried_ ? *tried_ : unit_.includes)
      if (without_dots(file.path, false) == path)
        return file.content;
    if (!tried_)
      return std::nullopt;
    tried_->push_back({path, std::nullopt});
    if (auto text = read_file(path, max_program_bytes))
      tried_->back().content = *std::move(text);
    return tried_->back().content;
  }

  const TranslationUnit &unit_;
  std::vector<IncludedFile> *tried_;
};

} // namespace

llvm::IntrusiveRefCntPtr<vfs::FileSystem> include_files(const TranslationUnit &unit,
                                                        std::vector<IncludedFile> *tried) {
  return llvm::makeIntrusiveRefCnt<IncludeFiles>(unit, tried);
}

} // namespace kweld::jit
