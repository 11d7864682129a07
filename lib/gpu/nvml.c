#include "lib/gpu/nvml.h"

static const gr_symbol symbols[] = {
    {offsetof(gr_nvml, init), "nvmlInit_v2", false},
    {offsetof(gr_nvml, error_text), "nvmlErrorString", true},
    {offsetof(gr_nvml, driver_version), "nvmlSystemGetDriverVersion", true},
    {offsetof(gr_nvml, cuda_version),
     "nvmlSystemGetCudaDriverVersion_v2 nvmlSystemGetCudaDriverVersion", true},
    {offsetof(gr_nvml, count), "nvmlDeviceGetCount_v2", false},
    {offsetof(gr_nvml, at), "nvmlDeviceGetHandleByIndex_v2", false},
    {offsetof(gr_nvml, name), "nvmlDeviceGetName", true},
    {offsetof(gr_nvml, uuid), "nvmlDeviceGetUUID", true},
    {offsetof(gr_nvml, pci), "nvmlDeviceGetPciInfo_v3", true},
    {offsetof(gr_nvml, capability), "nvmlDeviceGetCudaComputeCapability", true},
    {offsetof(gr_nvml, memory), "nvmlDeviceGetMemoryInfo_v2", true},
    {offsetof(gr_nvml, old_memory), "nvmlDeviceGetMemoryInfo", true},
    {offsetof(gr_nvml, compute_mode), "nvmlDeviceGetComputeMode", true},
    {offsetof(gr_nvml, mig_mode), "nvmlDeviceGetMigMode", true},
    {offsetof(gr_nvml, mig_slots), "nvmlDeviceGetMaxMigDeviceCount", true},
    {offsetof(gr_nvml, mig_at), "nvmlDeviceGetMigDeviceHandleByIndex", true},
    {offsetof(gr_nvml, find), "nvmlDeviceGetHandleByUUID", true},
    {offsetof(gr_nvml, computing),
     "nvmlDeviceGetComputeRunningProcesses_v3 nvmlDeviceGetComputeRunningProcesses_v2", true},
    {offsetof(gr_nvml, process_name), "nvmlSystemGetProcessName", true},
    {offsetof(gr_nvml, display), "nvmlDeviceGetDisplayActive", true},
    {offsetof(gr_nvml, ecc_errors), "nvmlDeviceGetTotalEccErrors", true},
    {offsetof(gr_nvml, remapped_rows), "nvmlDeviceGetRemappedRows", true},
    {offsetof(gr_nvml, retirement_pending), "nvmlDeviceGetRetiredPagesPendingStatus", true},
    {offsetof(gr_nvml, clock_events),
     "nvmlDeviceGetCurrentClocksEventReasons nvmlDeviceGetCurrentClocksThrottleReasons", true},
    {offsetof(gr_nvml, link_width), "nvmlDeviceGetCurrPcieLinkWidth", true},
    {offsetof(gr_nvml, widest_link), "nvmlDeviceGetMaxPcieLinkWidth", true},
    {offsetof(gr_nvml, temperature), "nvmlDeviceGetTemperature", true},
    {offsetof(gr_nvml, drawing),
     "nvmlDeviceGetGraphicsRunningProcesses_v3 nvmlDeviceGetGraphicsRunningProcesses_v2", true},
    {offsetof(gr_nvml, mps_clients), "nvmlDeviceGetMPSComputeRunningProcesses_v3", true},
    {offsetof(gr_nvml, generation), "nvmlDeviceGetCurrPcieLinkGeneration", true},
    {offsetof(gr_nvml, best_generation), "nvmlDeviceGetMaxPcieLinkGeneration", true},
    {offsetof(gr_nvml, replays), "nvmlDeviceGetPcieReplayCounter", true},
    {offsetof(gr_nvml, power_limit), "nvmlDeviceGetPowerManagementLimit", true},
    {offsetof(gr_nvml, firmware), "nvmlDeviceGetVbiosVersion", true},
    {offsetof(gr_nvml, fields), "nvmlDeviceGetFieldValues", true},
    {offsetof(gr_nvml, link_state), "nvmlDeviceGetNvLinkState", true},
    {offsetof(gr_nvml, fabric), "nvmlDeviceGetGpuFabricInfoV", true},
    {offsetof(gr_nvml, repairs), "nvmlDeviceGetRepairStatus", true},
    {offsetof(gr_nvml, unrepairable), "nvmlDeviceGetUnrepairableMemoryFlag_v1", true},
    {offsetof(gr_nvml, sram), "nvmlDeviceGetSramEccErrorStatus", true},
    {offsetof(gr_nvml, virtualization), "nvmlDeviceGetVirtualizationMode", true},
    {offsetof(gr_nvml, licences), "nvmlDeviceGetGridLicensableFeatures_v4", true},
};

gr_load_status gr_open_nvml(gr_arena *arena, gr_nvml *api, const char **error) {
    gr_library *library = NULL;
    gr_load_status status = gr_load_library(arena, gr_nvml_library_name, &library, error);
    if (status != GR_LIBRARY_LOADED)
        return status;
    /* nvmlInit writes 13 MB of it, and in small pages that takes most of its time. */
    gr_prefer_huge_pages(library);
    return gr_bind_symbols(arena, library, symbols, GR_COUNT(symbols), api, error)
               ? GR_LIBRARY_LOADED
               : GR_LIBRARY_BROKEN;
}

bool gr_nvml_read_memory(const gr_nvml *api, gr_nvml_gpu *gpu, gr_nvml_memory *memory) {
    *memory = (gr_nvml_memory){.version = GR_NVML_VERSION(sizeof *memory, 2U)};
    return api->memory && api->memory(gpu, memory) == 0;
}
