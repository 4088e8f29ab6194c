/* SPDX-License-Identifier: BSD-3-Clause */
#include "base/running.h"

atomic_bool runtime_is_running;
