/* Writes a small, consistent trace with every kind of record through libotf.
 * Usage: every_record PREFIX short|long COMPRESSION
 *
 * Processes 0x1a and 0x2b are ranks in streams of their own; 0x3c is a thread of 0x1a. */
#include <otf.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { A = 0x1a, B = 0x2b, THREAD = 0x3c, WORLD = 0x50, REVERSED = 0x51, SCL = 0xe, DATA = 0xd };
enum { MAIN = 0xa, SEND = 0xb, BCAST = 0xc, COUNT = 0xf, HEAT = 0x10, DEBT = 0x11, HANDLE = 0x77 };

static OTF_Writer *w;

static void definitions(OTF_KeyValueList *list) {
    uint32_t world[] = {A, B}, reversed[] = {B, A}, thread[] = {THREAD};
    OTF_ATTR_TYPE communicator[] = {OTF_ATTR_IsCommunicator, OTF_ATTR_hasGroupCounters};
    const char *keys[] = {"char", "i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "f32", "f64", "bytes"};
    for (uint32_t type = 0; type < 12; type++)
        OTF_Writer_writeDefKeyValue(w, 0, type + 1, (OTF_Type)type, keys[type], "a key");
    OTF_Writer_writeDefCreator(w, 0, "every record");
    OTF_Writer_writeDefinitionComment(w, 0, "say \"hi\", caf\xc3\xa9");
    OTF_Writer_writeDefTimerResolution(w, 0, 2500000000u);
    OTF_Writer_writeDefTimeRange(w, 0, 100, 900, NULL);
    OTF_KeyValueList_appendUint32(list, 7, 4711);
    OTF_Writer_writeDefProcessKV(w, 0, A, "rank a", 0, list);
    OTF_Writer_writeDefProcess(w, 0, B, "rank b", 0);
    OTF_Writer_writeDefProcess(w, 0, THREAD, "thread of a", A);
    OTF_Writer_writeDefProcessGroup(w, 0, WORLD, "MPI_COMM_WORLD", 2, world);
    OTF_Writer_writeDefProcessGroup(w, 0, REVERSED, "reversed", 2, reversed);
    OTF_Writer_writeDefProcessGroup(w, 0, 0x52, "nobody", 0, NULL);
    OTF_Writer_writeDefAttributeList(w, 0, 0x60, 2, communicator);
    OTF_Writer_writeDefProcessOrGroupAttributes(w, 0, WORLD, 0x60);
    OTF_Writer_writeDefProcessSubstitutes(w, 0, A, 1, thread, NULL);
    OTF_Writer_writeDefSclFile(w, 0, 9, "main.c");
    OTF_Writer_writeDefScl(w, 0, SCL, 9, 42);
    OTF_Writer_writeDefFunctionGroup(w, 0, 1, "Application");
    OTF_Writer_writeDefFunctionGroup(w, 0, 2, "MPI");
    OTF_Writer_writeDefFunction(w, 0, MAIN, "main", 1, SCL);
    OTF_Writer_writeDefFunction(w, 0, SEND, "MPI_Sendrecv", 2, 0);
    OTF_Writer_writeDefFunction(w, 0, BCAST, "MPI_Bcast", 2, 0);
    OTF_Writer_writeDefCollectiveOperation(w, 0, 3, "MPI_Bcast", OTF_COLLECTIVE_TYPE_ONE2ALL);
    OTF_Writer_writeDefCollectiveOperation(w, 0, 4, "meet", OTF_COLLECTIVE_TYPE_BARRIER);
    OTF_Writer_writeDefCounterGroup(w, 0, 5, "sensors");
    OTF_Writer_writeDefCounter(w, 0, COUNT, "cycles", 0, 5, "#");
    OTF_Writer_writeDefCounter(w, 0, HEAT, "heat",
        OTF_COUNTER_TYPE_ABS | OTF_COUNTER_SCOPE_POINT | OTF_COUNTER_VARTYPE_FLOAT, 5, "K");
    OTF_Writer_writeDefCounter(w, 0, DEBT, "debt",
        OTF_COUNTER_TYPE_ABS | OTF_COUNTER_SCOPE_NEXT | OTF_COUNTER_VARTYPE_SIGNED4, 5, "");
    OTF_Writer_writeDefCounterAssignments(w, 0, HEAT, 2, world, NULL);
    OTF_Writer_writeDefFileGroup(w, 0, 6, "scratch");
    OTF_Writer_writeDefFile(w, 0, DATA, "/tmp/data", 6);
    OTF_Writer_writeDefAuxSamplePoint(w, 0, 450, OTF_AUX_SAMPLE_POINT_SUMMARY, NULL);
    OTF_Writer_writeDefMarker(w, 0, 0x65, "overheated", OTF_MARKER_TYPE_WARNING);
    OTF_Writer_writeMarker(w, 300, B, 0x65, "too hot");
    OTF_Writer_writeMarker(w, 310, 0, 0x65, "everywhere");
}

static void every_value(OTF_KeyValueList *list) {
    uint8_t bytes[300];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)i;
    OTF_KeyValueList_appendChar(list, 1, 'x');
    OTF_KeyValueList_appendInt8(list, 2, INT8_MIN);
    OTF_KeyValueList_appendUint8(list, 3, UINT8_MAX);
    OTF_KeyValueList_appendInt16(list, 4, INT16_MIN);
    OTF_KeyValueList_appendUint16(list, 5, UINT16_MAX);
    OTF_KeyValueList_appendInt32(list, 6, -2);
    OTF_KeyValueList_appendUint32(list, 7, UINT32_MAX);
    OTF_KeyValueList_appendInt64(list, 8, -3);
    OTF_KeyValueList_appendUint64(list, 9, UINT64_MAX);
    OTF_KeyValueList_appendFloat(list, 10, 1.5f);
    OTF_KeyValueList_appendDouble(list, 11, -0.25);
    OTF_KeyValueList_appendByteArray(list, 12, bytes, sizeof bytes);
}

static void rank(uint32_t me, uint32_t peer, OTF_KeyValueList *list) {
    float heat = 300.5f;
    uint32_t heat_bits;
    memcpy(&heat_bits, &heat, sizeof heat);
    OTF_Writer_writeBeginProcess(w, 100, me);
    if (me == A)
        every_value(list);
    OTF_Writer_writeEnterKV(w, 110, MAIN, me, SCL, list);
    OTF_Writer_writeCounter(w, 110, me, COUNT, UINT64_MAX - 1);
    OTF_Writer_writeCounter(w, 110, me, HEAT, heat_bits);
    OTF_Writer_writeCounter(w, 110, me, DEBT, (uint32_t)-5);
    OTF_Writer_writeEnter(w, 200, SEND, me, 0);
    OTF_Writer_writeSendMsg(w, 210, me, peer, REVERSED, 7, 1024, SCL);
    OTF_Writer_writeRecvMsg(w, 220, me, peer, REVERSED, 7, 1024, 0);
    OTF_Writer_writeLeave(w, 230, 0, me, 0);
    OTF_Writer_writeEnter(w, 300, BCAST, me, 0);
    OTF_Writer_writeBeginCollectiveOperation(w, 310, me, 3, 0xabc, WORLD, B, 8, 1ull << 40, SCL);
    OTF_Writer_writeEndCollectiveOperation(w, 320, me, 0xabc);
    OTF_Writer_writeLeave(w, 330, BCAST, me, SCL);
    OTF_Writer_writeCollectiveOperation(w, 340, me, 4, WORLD, 0, 1, 2, 15, 0);
    OTF_Writer_writeEventComment(w, 350, me, "half way");
    OTF_Writer_writeNoOpKV(w, 360, me, list);
}

static void files_and_windows(void) {
    OTF_Writer_writeFileOperation(w, 400, DATA, A, HANDLE, OTF_FILEOP_OPEN, 0, 5, SCL);
    OTF_Writer_writeBeginFileOperation(w, 410, A, 0x99, SCL);
    OTF_Writer_writeEndFileOperation(w, 420, A, DATA, 0x99, HANDLE, OTF_FILEOP_WRITE | OTF_IOFLAG_COLL, 4096, 0);
    OTF_Writer_writeFileOperation(w, 430, DATA, A, HANDLE, OTF_FILEOP_READ, 512, 6, 0);
    OTF_Writer_writeFileOperation(w, 440, DATA, A, HANDLE, OTF_FILEOP_CLOSE, 0, 1, 0);
    OTF_Writer_writeFileOperation(w, 450, DATA, A, 0, OTF_FILEOP_RENAME, 0, 1, 0);
    OTF_Writer_writeFileOperation(w, 460, DATA, A, 0, OTF_FILEOP_UNLINK, 0, 1, 0);
    OTF_Writer_writeRMAPut(w, 500, A, 0, B, WORLD, 1, 64, SCL);
    OTF_Writer_writeRMAGet(w, 510, A, A, B, WORLD, 1, 32, 0);
    OTF_Writer_writeRMAEnd(w, 520, A, 0, WORLD, 1, 0);
    OTF_Writer_writeRMAPutRemoteEnd(w, 530, A, 0, B, WORLD, 2, 16, 0);
    OTF_Writer_writeRMAEnd(w, 540, B, A, WORLD, 2, SCL);
}

static void snapshots_and_statistics(void) {
    OTF_Writer_writeSnapshotComment(w, 450, A, "a snapshot");
    OTF_Writer_writeEnterSnapshot(w, 450, 110, MAIN, A, SCL);
    OTF_Writer_writeSendSnapshot(w, 450, 210, A, B, REVERSED, 7, 1024, SCL);
    OTF_Writer_writeOpenFileSnapshot(w, 450, 400, DATA, A, HANDLE, SCL);
    OTF_Writer_writeBeginCollopSnapshot(w, 450, 310, A, 3, 0xabc, WORLD, B, 8, 9, SCL);
    OTF_Writer_writeBeginFileOpSnapshot(w, 450, 410, A, 0x99, SCL);
    OTF_Writer_writeCollopCountSnapshot(w, 450, A, WORLD, 2, NULL);
    OTF_Writer_writeCounterSnapshot(w, 450, 110, A, COUNT, 17, NULL);
    OTF_Writer_writeSummaryComment(w, 450, A, "a summary");
    OTF_Writer_writeFunctionSummary(w, 450, MAIN, A, 1, 2, 3);
    OTF_Writer_writeFunctionGroupSummary(w, 450, 1, A, 4, 5, 6);
    OTF_Writer_writeMessageSummary(w, 450, A, B, WORLD, 7, 1, 2, 3, 4);
    OTF_Writer_writeCollopSummary(w, 450, A, WORLD, 3, 5, 6, 7, 8);
    OTF_Writer_writeFileOperationSummary(w, 450, DATA, A, 1, 2, 3, 4, 5, 6, 7);
    OTF_Writer_writeFileGroupOperationSummary(w, 450, 6, A, 8, 9, 10, 11, 12, 13, 14);
}

int main(int argc, char **argv) {
    if (argc != 4)
        return 2;
    OTF_FileManager *files = OTF_FileManager_open(50);
    OTF_KeyValueList *list = OTF_KeyValueList_new();
    w = OTF_Writer_open(argv[1], 0, files);
    OTF_Writer_setFormat(w, strcmp(argv[2], "long") ? OTF_WSTREAM_FORMAT_SHORT : OTF_WSTREAM_FORMAT_LONG);
    OTF_Writer_setCompression(w, (OTF_FileCompression)atoi(argv[3]));
    OTF_Writer_assignProcess(w, A, 0xa);
    OTF_Writer_assignProcess(w, THREAD, 0xa);
    OTF_Writer_assignProcess(w, B, 0xb);
    definitions(list);
    rank(A, B, list);
    rank(B, A, list);
    files_and_windows();
    OTF_Writer_writeBeginProcess(w, 600, THREAD);
    OTF_Writer_writeEnter(w, 610, MAIN, THREAD, 0);
    OTF_Writer_writeLeave(w, 620, MAIN, THREAD, 0);
    OTF_Writer_writeEndProcess(w, 630, THREAD);
    uint32_t ranks[] = {A, B};
    for (int i = 0; i < 2; i++) {
        OTF_Writer_writeLeave(w, 800, MAIN, ranks[i], 0);
        OTF_Writer_writeEndProcess(w, 900, ranks[i]);
    }
    snapshots_and_statistics();
    OTF_KeyValueList_close(list);
    int written = OTF_Writer_close(w);
    OTF_FileManager_close(files);
    return !written;
}
