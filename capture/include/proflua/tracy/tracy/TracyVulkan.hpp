// Tracy's Vulkan macros, which compile and record nothing.
//
// SPDX-License-Identifier: MIT
#ifndef PROFLUA_TRACY_TRACYVULKAN_HPP
#define PROFLUA_TRACY_TRACYVULKAN_HPP

#include "Tracy.hpp"

namespace tracy {
class VkCtx {};
} // namespace tracy

using TracyVkCtx = tracy::VkCtx *;

#define TracyVkContext(...) nullptr
#define TracyVkContextCalibrated(...) nullptr
#define TracyVkContextHostCalibrated(...) nullptr
#define TracyVkDestroy(...)
#define TracyVkCollect(...)
#define TracyVkCollectHost(...)
#define TracyVkContextName(...)
#define TracyVkZone(...)
#define TracyVkZoneC(...)
#define TracyVkZoneS(...)
#define TracyVkZoneCS(...)
#define TracyVkNamedZone(...)
#define TracyVkNamedZoneC(...)
#define TracyVkNamedZoneS(...)
#define TracyVkNamedZoneCS(...)
#define TracyVkZoneTransient(...)
#define TracyVkZoneTransientS(...)

#endif
