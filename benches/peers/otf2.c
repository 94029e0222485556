/* The libotf2 side of the `otf2` benchmark, which describes the work.
 *
 *   otf2 write|write-recycling DIRECTORY LOCATIONS EVENTS_EACH SCRIPT
 *   otf2 read|merge DIRECTORY LOCATIONS
 *
 * Prints the CPU nanoseconds and a checksum of what was read. */
#include <inttypes.h>
#include <otf2/otf2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { ENTER, LEAVE, SEND, RECV, ISEND, ISEND_COMPLETE, COLLECTIVE_END, METRIC };
enum { STEPS = 1 << 14 };

static struct { uint8_t kind, delay; uint16_t id; } script[STEPS];
static uint64_t checksum;

#define CHECK(call) do { if ((call) != OTF2_SUCCESS) exit(1); } while (0)

static OTF2_FlushType always_flush(void *data, OTF2_FileType type, OTF2_LocationRef location,
                                   void *caller, bool final)
{
    return OTF2_FLUSH;
}

/* One chunk for each writer, used again after each flush: libotf2's quickest set-up. */
struct pool { void *chunk; bool taken; };

static void *take_chunk(void *data, OTF2_FileType type, OTF2_LocationRef location,
                        void **slot, uint64_t size)
{
    struct pool *pool = *slot;
    if (!pool) {
        pool = *slot = calloc(1, sizeof *pool);
        pool->chunk = malloc(size);
    }
    if (pool->taken) return NULL;
    pool->taken = true;
    return pool->chunk;
}

static void return_chunk(void *data, OTF2_FileType type, OTF2_LocationRef location,
                         void **slot, bool final)
{
    struct pool *pool = *slot;
    if (!pool) return;
    pool->taken = false;
    if (final) {
        free(pool->chunk);
        free(pool);
    }
}

static void write_location(OTF2_EvtWriter *writer, uint64_t location, uint64_t events)
{
    static const OTF2_Type types[] = { OTF2_TYPE_UINT64, OTF2_TYPE_UINT64, OTF2_TYPE_UINT64 };
    uint64_t time = location;
    for (uint64_t event = 0; event < events; event++) {
        uint64_t step = (event + location * 977) % STEPS;
        uint32_t id = script[step].id;
        time += script[step].delay * 1021;
        switch (script[step].kind) {
        case ENTER: CHECK(OTF2_EvtWriter_Enter(writer, NULL, time, id)); break;
        case LEAVE: CHECK(OTF2_EvtWriter_Leave(writer, NULL, time, id)); break;
        case SEND: CHECK(OTF2_EvtWriter_MpiSend(writer, NULL, time, id, 1, 7, id * 64)); break;
        case RECV: CHECK(OTF2_EvtWriter_MpiRecv(writer, NULL, time, id, 1, 7, id * 64)); break;
        case ISEND:
            CHECK(OTF2_EvtWriter_MpiIsend(writer, NULL, time, id, 1, 7, id * 64, event));
            break;
        case ISEND_COMPLETE:
            CHECK(OTF2_EvtWriter_MpiIsendComplete(writer, NULL, time, event));
            break;
        case COLLECTIVE_END:
            CHECK(OTF2_EvtWriter_MpiCollectiveEnd(writer, NULL, time, OTF2_COLLECTIVE_OP_BCAST,
                                                  1, 0, id * 64, 8));
            break;
        default: {
            OTF2_MetricValue values[] = {
                { .unsigned_int = time }, { .unsigned_int = event }, { .unsigned_int = id }
            };
            CHECK(OTF2_EvtWriter_Metric(writer, NULL, time, 0, 3, types, values));
        }
        }
    }
}

static void write_archive(const char *directory, uint64_t locations, uint64_t events, bool recycle)
{
    static const OTF2_FlushCallbacks flush = { always_flush, NULL };
    static const OTF2_MemoryCallbacks memory = { take_chunk, return_chunk };
    OTF2_Archive *archive = OTF2_Archive_Open(directory, "traces", OTF2_FILEMODE_WRITE, 1 << 20,
                                              1 << 18, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    CHECK(OTF2_Archive_SetFlushCallbacks(archive, &flush, NULL));
    if (recycle) CHECK(OTF2_Archive_SetMemoryCallbacks(archive, &memory, NULL));
    CHECK(OTF2_Archive_SetSerialCollectiveCallbacks(archive));
    CHECK(OTF2_Archive_OpenEvtFiles(archive));
    CHECK(OTF2_Archive_OpenDefFiles(archive));
    for (uint64_t location = 0; location < locations; location++) {
        OTF2_EvtWriter *writer = OTF2_Archive_GetEvtWriter(archive, location);
        write_location(writer, location, events);
        CHECK(OTF2_Archive_CloseEvtWriter(archive, writer));
        CHECK(OTF2_Archive_CloseDefWriter(archive, OTF2_Archive_GetDefWriter(archive, location)));
    }
    CHECK(OTF2_Archive_CloseEvtFiles(archive));
    CHECK(OTF2_Archive_CloseDefFiles(archive));
    CHECK(OTF2_Archive_Close(archive));
}

static inline OTF2_CallbackCode add(uint64_t time, uint64_t fields)
{
    checksum = (checksum << 1 | checksum >> 63) ^ (time + fields);
    return OTF2_CALLBACK_SUCCESS;
}

/* The two kinds of reader pass the same fields after different leading arguments. */
#define CALLBACKS(prefix, ...)                                                                     \
    static OTF2_CallbackCode prefix##region(__VA_ARGS__, OTF2_RegionRef region)                    \
    { return add(time, region); }                                                                  \
    static OTF2_CallbackCode prefix##message(__VA_ARGS__, uint32_t peer, OTF2_CommRef comm,        \
                                             uint32_t tag, uint64_t bytes)                         \
    { return add(time, peer + bytes); }                                                            \
    static OTF2_CallbackCode prefix##isend(__VA_ARGS__, uint32_t peer, OTF2_CommRef comm,          \
                                           uint32_t tag, uint64_t bytes, uint64_t request)         \
    { return add(time, peer + bytes); }                                                            \
    static OTF2_CallbackCode prefix##complete(__VA_ARGS__, uint64_t request)                       \
    { return add(time, request); }                                                                 \
    static OTF2_CallbackCode prefix##collective(__VA_ARGS__, OTF2_CollectiveOp op,                 \
                                                OTF2_CommRef comm, uint32_t root, uint64_t sent,   \
                                                uint64_t received)                                 \
    { return add(time, sent); }                                                                    \
    static OTF2_CallbackCode prefix##metric(__VA_ARGS__, OTF2_MetricRef metric, uint8_t count,     \
                                            const OTF2_Type *types, const OTF2_MetricValue *values)\
    { return add(time, values[count - 1].unsigned_int); }

CALLBACKS(local_, OTF2_LocationRef location, OTF2_TimeStamp time, uint64_t position, void *data,
          OTF2_AttributeList *attributes)
CALLBACKS(global_, OTF2_LocationRef location, OTF2_TimeStamp time, void *data,
          OTF2_AttributeList *attributes)

#define NEW_CALLBACKS(type, prefix)                                                                \
    type *callbacks = type##_New();                                                                \
    type##_SetEnterCallback(callbacks, prefix##region);                                            \
    type##_SetLeaveCallback(callbacks, prefix##region);                                            \
    type##_SetMpiSendCallback(callbacks, prefix##message);                                         \
    type##_SetMpiRecvCallback(callbacks, prefix##message);                                         \
    type##_SetMpiIsendCallback(callbacks, prefix##isend);                                          \
    type##_SetMpiIsendCompleteCallback(callbacks, prefix##complete);                               \
    type##_SetMpiCollectiveEndCallback(callbacks, prefix##collective);                             \
    type##_SetMetricCallback(callbacks, prefix##metric)

static void read_archive(const char *directory, uint64_t locations, bool merge)
{
    char anchor[4096];
    uint64_t count;
    snprintf(anchor, sizeof anchor, "%s/traces.otf2", directory);
    OTF2_Reader *reader = OTF2_Reader_Open(anchor);
    CHECK(OTF2_Reader_SetSerialCollectiveCallbacks(reader));
    for (uint64_t location = 0; location < locations; location++)
        CHECK(OTF2_Reader_SelectLocation(reader, location));
    CHECK(OTF2_Reader_OpenDefFiles(reader));
    CHECK(OTF2_Reader_OpenEvtFiles(reader));
    NEW_CALLBACKS(OTF2_EvtReaderCallbacks, local_);
    for (uint64_t location = 0; location < locations; location++) {
        OTF2_DefReader *definitions = OTF2_Reader_GetDefReader(reader, location);
        CHECK(OTF2_Reader_ReadAllLocalDefinitions(reader, definitions, &count));
        CHECK(OTF2_Reader_CloseDefReader(reader, definitions));
        OTF2_EvtReader *events = OTF2_Reader_GetEvtReader(reader, location);
        if (merge) continue;
        CHECK(OTF2_Reader_RegisterEvtCallbacks(reader, events, callbacks, NULL));
        CHECK(OTF2_Reader_ReadAllLocalEvents(reader, events, &count));
        CHECK(OTF2_Reader_CloseEvtReader(reader, events));
    }
    if (merge) {
        NEW_CALLBACKS(OTF2_GlobalEvtReaderCallbacks, global_);
        OTF2_GlobalEvtReader *events = OTF2_Reader_GetGlobalEvtReader(reader);
        CHECK(OTF2_Reader_RegisterGlobalEvtCallbacks(reader, events, callbacks, NULL));
        CHECK(OTF2_Reader_ReadAllGlobalEvents(reader, events, &count));
    }
    CHECK(OTF2_Reader_Close(reader));
}

static uint64_t cpu_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

int main(int argc, char **argv)
{
    if (argc != 4 && argc != 6) return 2;
    if (argc == 6) {
        FILE *file = fopen(argv[5], "rb");
        if (!file || fread(script, sizeof script, 1, file) != 1) return 2;
        fclose(file);
    }
    uint64_t locations = strtoull(argv[3], NULL, 10), start = cpu_nanoseconds();
    if (argc == 6)
        write_archive(argv[2], locations, strtoull(argv[4], NULL, 10), strcmp(argv[1], "write"));
    else
        read_archive(argv[2], locations, !strcmp(argv[1], "merge"));
    printf("%" PRIu64 " %" PRIu64 "\n", cpu_nanoseconds() - start, checksum);
    return 0;
}
