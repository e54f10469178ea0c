// The standard headers that most files include. Parsing them takes a third of a build, so the build precompiles them
// once. Each file still includes what it uses, and tools/lint compiles it without this.

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>
