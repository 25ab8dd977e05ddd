// How figures are written. A ratio and the speeds beside it keep enough digits to agree.
#pragma once

#include <string>

namespace tb {

// "1.31", "0.084", "0.0012".
std::string ratio_figure(double ratio);

// "742.0", "35.6", "0.312".
std::string speed_figure(double speed);

// "93%".
std::string percent_figure(double share);

// "93% of the dram roof", or "above the dram roof": a share of over 100% only shows a faulty roof.
std::string roof_share_text(double share, const std::string& roof);

}  // namespace tb
