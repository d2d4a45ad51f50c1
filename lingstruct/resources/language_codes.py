"""The two-letter language codes of ISO 639-1, and the three-letter ones of ISO 639-3 that they stand for."""

# A second three-letter code is the variety under which databases list the standard language.
_CODES = """
aa:aar ab:abk ae:ave af:afr ak:aka am:amh an:arg ar:ara:arb as:asm av:ava ay:aym:ayr az:aze:azj ba:bak
be:bel bg:bul bi:bis bm:bam bn:ben bo:bod br:bre bs:bos:hbs ca:cat ce:che ch:cha co:cos cr:cre cs:ces cu:chu
cv:chv cy:cym da:dan de:deu dv:div dz:dzo ee:ewe el:ell en:eng eo:epo es:spa et:est:ekk eu:eus fa:fas:pes
ff:ful fi:fin fj:fij fo:fao fr:fra fy:fry ga:gle gd:gla gl:glg gn:grn:gug gu:guj gv:glv ha:hau he:heb hi:hin
ho:hmo hr:hrv:hbs ht:hat hu:hun hy:hye hz:her ia:ina id:ind ie:ile ig:ibo ii:iii ik:ipk io:ido is:isl it:ita
iu:iku ja:jpn jv:jav ka:kat kg:kon:kng ki:kik kj:kua kk:kaz kl:kal km:khm kn:kan ko:kor kr:kau:knc ks:kas
ku:kur kv:kom:kpv kw:cor ky:kir la:lat lb:ltz lg:lug li:lim ln:lin lo:lao lt:lit lu:lub lv:lav mg:mlg:plt
mh:mah mi:mri mk:mkd ml:mal mn:mon:khk mr:mar ms:msa:zsm mt:mlt my:mya na:nau nb:nob:nor nd:nde ne:nep:npi
ng:ndo nl:nld nn:nno:nor no:nor nr:nbl nv:nav ny:nya oc:oci oj:oji om:orm or:ori:ory os:oss pa:pan pi:pli
pl:pol ps:pus:pst pt:por qu:que rm:roh rn:run ro:ron ru:rus rw:kin sa:san sc:srd sd:snd se:sme sg:sag sh:hbs
si:sin sk:slk sl:slv sm:smo sn:sna so:som sq:sqi sr:srp:hbs ss:ssw st:sot su:sun sv:swe sw:swa:swh ta:tam
te:tel tg:tgk th:tha ti:tir tk:tuk tl:tgl tn:tsn to:ton tr:tur ts:tso tt:tat tw:twi ty:tah ug:uig uk:ukr
ur:urd uz:uzb:uzn ve:ven vi:vie vo:vol wa:wln wo:wol xh:xho yi:yid:ydd yo:yor za:zha zh:zho:cmn zu:zul
"""

ISO_639_3 = {short: long for short, *long in (entry.split(":") for entry in _CODES.split())}
