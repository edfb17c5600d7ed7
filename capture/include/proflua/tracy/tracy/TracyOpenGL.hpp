// Tracy's OpenGL macros, which compile and record nothing.
//
// SPDX-License-Identifier: MIT
#ifndef PROFLUA_TRACY_TRACYOPENGL_HPP
#define PROFLUA_TRACY_TRACYOPENGL_HPP

#include "Tracy.hpp"

#define TracyGpuContext
#define TracyGpuCollect
#define TracyGpuContextName(...)
#define TracyGpuZone(...)
#define TracyGpuZoneC(...)
#define TracyGpuZoneS(...)
#define TracyGpuZoneCS(...)
#define TracyGpuNamedZone(...)
#define TracyGpuNamedZoneC(...)
#define TracyGpuNamedZoneS(...)
#define TracyGpuNamedZoneCS(...)
#define TracyGpuZoneTransient(...)
#define TracyGpuZoneTransientS(...)

#endif
