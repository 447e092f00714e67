#pragma once

// The field numbers of TensorBoard's messages that Assay reads or writes.
namespace assay::schema {

// clang-format off
namespace event { enum { kWallTime = 1, kStep = 2, kFileVersion = 3, kSummary = 5, kSessionLog = 7 }; }
namespace session_log { enum { kStatus = 1 }; inline constexpr int kStart = 1; }
namespace summary { enum { kValue = 1 }; }
namespace value { enum { kTag = 1, kSimpleValue = 2, kHistogram = 5, kNodeName = 7, kTensor = 8, kMetadata = 9 }; }
namespace metadata { enum { kPluginData = 1 }; }
namespace plugin { enum { kName = 1, kContent = 2 }; }
namespace histogram { enum { kMin = 1, kMax, kCount, kSum, kSumSquares, kLimits, kCounts }; }
namespace tensor {
enum { kType = 1, kShape = 2, kContent = 4, kFloats = 5, kDoubles = 6, kInts = 7, kInt64s = 10,
       kBools = 11, kHalves = 13, kUint32s = 16, kUint64s = 17 };
}
namespace shape { enum { kDimension = 2 }; }
namespace dimension { enum { kSize = 1 }; }
namespace type {
enum { kFloat = 1, kDouble, kInt32, kUint8, kInt16, kInt8, kInt64 = 9, kBool, kBfloat16 = 14,
       kUint16 = 17, kHalf = 19, kUint32 = 22, kUint64 };
}

namespace hparams { enum { kExperiment = 2, kSessionStart, kSessionEnd }; }
namespace experiment { enum { kParameter = 4, kMetric, kName }; }
namespace parameter { enum { kName = 1, kType = 4, kOptions }; inline constexpr int kText = 1, kFlag = 2, kNumber = 3; }
namespace metric { enum { kName = 1 }; }
namespace metric_name { enum { kTag = 2 }; }
namespace session_start { enum { kParameter = 1, kTime = 5 }; }
namespace session_end { enum { kStatus = 1, kTime }; inline constexpr int kSuccess = 1, kFailure = 2; }
namespace map_entry { enum { kKey = 1, kValue }; }
namespace any_value { enum { kNumber = 2, kText, kFlag }; }
namespace list { enum { kValue = 1 }; }
// clang-format on

}  // namespace assay::schema
