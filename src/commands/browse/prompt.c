#include "commands/browse/prompt.h"

#include "commands/browse/jumps.h"
#include "commands/browse/save.h"
#include "commands/browse/screen.h"
#include "commands/browse/search.h"

#include <sys/stat.h>

enum {
    CONTROL_U = 'U' - '@'
};

void prompt_open(struct browser *browser, enum prompt prompt)
{
    browser->prompt = prompt;
    browser->typed[0] = '\0';
    if (prompt == PROMPT_SAVE)
        suggest_svg_name(browser, browser->typed);
}

static struct error *save(struct browser *browser, const struct options *options)
{
    screen_hold_signals();
    struct error *err = save_svg(browser, options, browser->typed);
    screen_release_signals();
    if (!err)
        browser_say(browser, "Saved the flame graph as %s", browser->typed);
    return browser_say_error(browser, err);
}

static struct error *accept_text(struct browser *browser, const struct options *options)
{
    enum prompt prompt = browser->prompt;
    browser->prompt = PROMPT_NONE;
    if (prompt == PROMPT_SEARCH)
        return search_for(browser, browser->typed);
    if (!browser->typed[0])
        return NULL;
    if (prompt == PROMPT_MOMENT)
        return jump_to_typed_moment(browser, browser->typed);

    struct stat status;
    if (stat(browser->typed, &status) != 0 || !S_ISREG(status.st_mode))
        return save(browser, options);
    browser->prompt = PROMPT_REPLACE;
    return NULL;
}

static void edit(char text[TYPED_SIZE], int key)
{
    size_t length = strlen(text);
    if (key == CONTROL_U) {
        length = 0;
    } else if (key == PRESS_BACKSPACE) {
        /* All the bytes of the last character. */
        while (length && (text[--length] & 0xC0) == 0x80)
            continue;
    } else if (key >= ' ' && key < PRESS_NOTHING && length + 1 < TYPED_SIZE) {
        text[length++] = (char)key;
    }
    text[length] = '\0';
}

struct error *prompt_press_key(struct browser *browser, const struct options *options, int key)
{
    if (browser->prompt == PROMPT_REPLACE) {
        browser->prompt = key == 'y' || key == PRESS_ESCAPE ? PROMPT_NONE : PROMPT_SAVE;
        return key == 'y' ? save(browser, options) : NULL;
    }

    if (key == PRESS_ENTER)
        return accept_text(browser, options);
    if (key == PRESS_ESCAPE)
        browser->prompt = PROMPT_NONE;
    else
        edit(browser->typed, key);
    return NULL;
}
