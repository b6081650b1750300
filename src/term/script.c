#include "term/script.h"

#include <utf8proc.h>

/* Each layout lists only the letters that those before it lack. Capitals are found by their case.
 */
static const struct {
    const uint16_t *letters;
    const char *keys;
} layouts[] = {
    /* clang-format off */
    /* Russian */
    {u"ёйцукенгшщзхъфывапролджэячсмитьбю",
     "`qwertyuiop[]asdfghjkl;'zxcvbnm,."},
    /* Ukrainian */
    {u"їґіє",
     "]\\s'"},
    /* Belarusian */
    {u"ў",
     "o"},
    /* Kazakh */
    {u"әңғүұқөһ",
     "245890-="},
    /* Greek */
    {u"ςερτυθιοπασδφγηξκλζχψωβνμ",
     "wertyuiopasdfghjklzxcvbnm"},
    /* Hebrew */
    {u"קראטוןםפשדגכעיחלךףזסבהנמצתץ",
     "ertyuiopasdfghjkl;zxcvbnm,."},
    /* Arabic */
    {u"ذضصثقفغعهخحجدشسيبلاتنمكطئءؤرىةوزظإأـآ",
     "`qwertyuiop[]asdfghjkl;'zxcvnm,./YHJN"},
    /* Persian */
    {u"چیکگپژ",
     "]d;'mC"},
    /* Georgian */
    {u"ქწერტყუიოპასდფგჰჯკლზხცვბნმჭღთშჟძჩ",
     "qwertyuiopasdfghjklzxcvbnmWRTSJZC"},
    /* Thai */
    {u"ๅภถุึคตจขชๆไำพะัีรนยบลฃฟหกดเ้่าสวงผปแอิืทมใฝ",
     "14567890-=qwertyuiop[]\\asdfghjkl;'zxcvbnm,./"},
    {u"ูฎฑธํ๊ณฯญฐฅฤฆฏโฌ็๋ษศซฉฮฺ์ฒฬฦ",
     "^ERTYUIOP{|ASDFGHJKL:CVBN<>?"},
    /* clang-format on */
};

static uint32_t usual_key(uint32_t code)
{
    EACH (layout, layouts, COUNT(layouts))
        for (size_t i = 0; layout->letters[i]; i++)
            if (layout->letters[i] == code)
                return layout->keys[i];
    return 0;
}

struct key script_latin_key(struct key key)
{
    if (key.code < 0x80 || !key_is_character(key.code))
        return key;
    if (key.base)
        return key_make(key.base, key.mods);
    uint32_t small = utf8proc_tolower(key.code), latin = usual_key(small);
    if (!latin)
        return key;
    return key_from_unshifted(latin, key.mods | (small != key.code ? KEYMOD_SHIFT : 0));
}
