// Folders that last only while a process uses them: temporary ones, and those in which a write is staged.
//
// A killed process leaves its own behind, so each process clears what others abandoned where it makes one. A scratch
// folder's name holds the boot id of its kernel, and its owner holds a lock on it, which the kernel drops however the
// owner ends. So a folder with our boot id and no lock is abandoned, whichever container made it. A process id could
// not show that, and neither can the lock of another machine, since a network file system may not pass locks on.
#pragma once

#include <functional>
#include <string>

#include "src/base/files.h"

namespace peakfuzz {

// A hidden folder beside `target`, since a rename is only atomic within one file system. Throws HarnessError.
class StagingFolder {
 public:
  explicit StagingFolder(const std::string& target);
  StagingFolder(const StagingFolder&) = delete;
  StagingFolder& operator=(const StagingFolder&) = delete;
  ~StagingFolder();

  std::string path_of(const std::string& name) const { return path_ + "/" + name; }

 private:
  std::string path_;
};

// Runs renames out of a staging folder so that remove_scratch_before_exit() never comes between them.
int commit_staged(const std::function<int()>& renames);

// Each looks at a folder once in the life of this process.
void clear_abandoned_staging(const std::string& folder);
void clear_abandoned_temp_folders();

// Keeps the folder from being cleared while a child that outlives us still uses it.
void share_with_children(const TempFolder& folder);

// For an exit that runs no destructors. Any thread that then makes or commits a scratch folder waits for ever.
void remove_scratch_before_exit();

}  // namespace peakfuzz
