// Tells what this user's peakfuzz wrote from what somebody else did. A signature is a hash that is keyed with a secret
// in the user's state folder, so it survives copying and archiving, and nobody else can make one.
#pragma once

#include <string>
#include <vector>

namespace peakfuzz {

// Makes the secret on first use. Empty if there is no place to keep one.
std::string sign(const std::vector<std::string>& parts);
// Why there is no secret. Empty if there is one.
std::string why_cannot_sign();

}  // namespace peakfuzz
