// An asynchronous plugin per host, written as those of energy meters are: a static object with a
// thread of its own. Its second metric has one value from before the measurement.
#include <scorep/SCOREP_MetricPlugins.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <thread>
#include <vector>

namespace {

uint64_t (*now)();

struct Meter {
    std::vector<SCOREP_MetricTimeValuePair> values;
    std::atomic<bool> is_stopped{false};
    // Destroying it while it runs aborts the program.
    std::thread thread;
} meter;

void synchronize(bool is_responsible, SCOREP_MetricSynchronizationMode mode)
{
    if (is_responsible && mode == SCOREP_METRIC_SYNCHRONIZATION_MODE_END) {
        meter.is_stopped = true;
        meter.thread.join();
    } else if (is_responsible) {
        meter.thread = std::thread([] {
            for (uint64_t count = 1; count <= 300 || !meter.is_stopped; count++) {
                meter.values.push_back({now(), count});
                std::this_thread::sleep_for(std::chrono::microseconds(100));
            }
        });
    }
}

uint64_t get_all_values(int32_t id, SCOREP_MetricTimeValuePair** list)
{
    auto values = id == 0 ? meter.values : decltype(meter.values){{1, 1}, meter.values[5]};
    *list = static_cast<SCOREP_MetricTimeValuePair*>(malloc(values.size() * sizeof **list));
    std::copy(values.begin(), values.end(), *list);
    return values.size();
}

}  // namespace

SCOREP_METRIC_PLUGIN_ENTRY(sampling)
{
    SCOREP_Metric_Plugin_Info info{};
    info.plugin_version = SCOREP_METRIC_PLUGIN_VERSION;
    info.run_per = SCOREP_METRIC_PER_HOST;
    info.sync = SCOREP_METRIC_ASYNC;
    info.initialize = [] { return 0; };
    info.finalize = [] { meter.values.clear(); };
    info.get_event_info = [](char* token) {
        using Properties = SCOREP_Metric_Plugin_MetricProperties;
        auto* metrics = static_cast<Properties*>(calloc(2, sizeof(Properties)));
        metrics->name = strdup(token);
        metrics->value_type = SCOREP_METRIC_VALUE_UINT64;
        return metrics;
    };
    info.add_counter = [](char* name) { return strcmp(name, "energy") == 0 ? 0 : 1; };
    info.set_clock_function = [](uint64_t (*clock)()) { now = clock; };
    info.get_all_values = get_all_values;
    info.synchronize = synchronize;
    return info;
}
