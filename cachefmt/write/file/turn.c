/*
 * Writers of one path take turns by locking the very file that they replace, so there is no lock file to leave
 * behind. A draft is locked from birth, so the turn goes on unbroken once it is published.
 */
#include <errno.h>

#include "write/writer.h"

enum { POLL_MILLISECONDS = 5 };

static larder_status check_replaceable(const larder_writer *writer, larder_error *error)
{
    const larder_draft *draft = writer->output.draft;
    lrd_file_facts facts;
    uint8_t start[MAGIC_SIZE];
    if (!lrd_os_facts(writer->turn, &facts) ||
        (facts.regular && !lrd_os_read(writer->turn, start, smaller(facts.size, MAGIC_SIZE), 0)))
        return lrd_fail_errno(error, "cannot read %s", draft->path.text);
    /* An empty file, as mktemp makes, has nothing to lose. */
    if (facts.regular && memcmp(start, FILE_MAGIC, smaller(facts.size, MAGIC_SIZE)) == 0)
        return LARDER_OK;
    return lrd_fail(error, LARDER_BAD_CALL,
                    "%s is not a cache, so it is not replaced. Remove it, or choose another name", draft->path.text);
}

larder_status lrd_take_turn(larder_writer *writer, larder_error *error)
{
    const larder_draft *draft = writer->output.draft;
    bool writable = false;
    while (writer->turn < 0 || !lrd_os_is_named(writer->turn, draft->folder, draft->name)) {
        lrd_os_close(writer->turn);
        writer->turn = lrd_os_open(draft->folder, draft->name, writable);
        if (writer->turn < 0)
            return errno == ENOENT ? LARDER_OK : lrd_fail_errno(error, "cannot open %s", draft->path.text);
        LRD_TRY(check_replaceable(writer, error));
        if (lrd_os_try_lock(writer->turn))
            continue;
        if (errno == EBADF && !writable)
            writable = true; /* NFS locks only what is open for writing */
        else if (errno != EWOULDBLOCK)
            return lrd_fail_errno(error, "cannot lock %s", draft->path.text);
        lrd_os_close(writer->turn);
        writer->turn = -1;
        LRD_TRY(check_cancelled(writer, error));
        lrd_os_sleep(POLL_MILLISECONDS);
    }
    return LARDER_OK;
}
