#include "support.h"

#include "write/xml.h"

Test(xml, any_bytes_become_plain_text)
{
    struct capture capture;
    capture_begin(&capture);
    xml_add(&capture.out, BYTES("<a b=\"&\">]]>\0\t\xFF\xEF\xBF\xBFé"));
    expect_text(slice_of(capture_end(&capture)),
                "&lt;a b=&quot;&amp;&quot;&gt;]]&gt;  \xEF\xBF\xBD\xEF\xBF\xBDé");
    free(capture.text);
}
