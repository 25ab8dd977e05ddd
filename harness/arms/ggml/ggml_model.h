// A model on a ggml build's own engine.
#pragma once

#include <functional>
#include <memory>

#include "arms/arm.h"
#include "ggml/engine_process.h"

namespace tb {

// `setting` need not name the model or its vocabulary.
std::shared_ptr<EngineProcess> start_engine(const GgmlBuild& build, const Model& model,
                                            EngineSetting setting, int copy);

// `pool` is parked while the engine works. `has_row_scales` is as in GgmlBuild. With a
// `guest`, only the products of that plugged-in kernel are the arm's.
std::unique_ptr<ModelJob> make_ggml_model(const Model& model, std::shared_ptr<EngineProcess> engine,
                                          ThreadPool& pool,
                                          std::function<bool(const Format&)> has_row_scales,
                                          const tb_kernel* guest);

}  // namespace tb
