// A model on a ggml build's own engine.
#pragma once

#include <memory>

#include "arms/ggml/ggml_arm.h"
#include "ggml/engine_process.h"

namespace tb {

// `setting` need not name the model or its vocabulary.
std::shared_ptr<EngineProcess> start_engine(const GgmlBuild& build, const Model& model,
                                            EngineSetting setting, int copy);

// The cell's threads are parked while the engine works. `use` outlives the job.
std::unique_ptr<ModelJob> make_ggml_model(const Model& model, std::shared_ptr<EngineProcess> engine,
                                          const GgmlUse& use, CellResources& resources);

}  // namespace tb
