// A model on a ggml build's own engine.
#pragma once

#include <functional>
#include <memory>

#include "arms/arm.h"
#include "ggml/engine_process.h"
#include "ggml/shim/interface.h"

namespace tb {

// `setting` need not name the model or its vocabulary.
std::shared_ptr<EngineProcess> start_engine(const GgmlBuild& build, const Model& model,
                                            EngineSetting setting, int copy);

// `pool` is parked while the engine works. `library` loads the build into this process, and is
// called only for a format that we cannot decode.
std::unique_ptr<ModelJob> make_ggml_model(const Model& model, std::shared_ptr<EngineProcess> engine,
                                          ThreadPool& pool,
                                          std::function<shim::Library&()> library);

}  // namespace tb
