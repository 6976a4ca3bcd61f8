#pragma once

#include <kweld/accessor.hpp>
#include <kweld/buffer.hpp>
#include <kweld/device.hpp>
#include <kweld/event.hpp>
#include <kweld/exception.hpp>
#include <kweld/fusion.hpp>
#include <kweld/handler.hpp>
#include <kweld/program.hpp>
#include <kweld/property.hpp>
#include <kweld/queue.hpp>
#include <kweld/range.hpp>
#include <kweld/statistics.hpp>
#include <kweld/usm.hpp>
