// Tables saved as CSV or TSV, and files that only look like them.
#include "pack/sheet.h"
#include "support/check.h"
#include "support/packs.h"

static const char *parse(test_pack_outcome *self, um_text bytes) {
    um_table table = {.place = "t.csv"};
    um_buffer_clear(&self->pack);
    um_buffer_clear(&self->warnings);
    if (!sheet_parse(self->memory, bytes, &table, &self->warnings, &self->why))
        return self->why.text;
    um_json_print(&self->pack, table.rows);
    return um_buffer_string(&self->pack);
}

static void a_sheet_means_what_its_json_would(void **state) {
    static const char *const cases[][2] = {
        {"a,b\n1,x\n", "[{'a':1,'b':'x'}]"},
        {"a,b", "[]"},
        {"\xEF\xBB\xBF a ;\xC2\xA0"
         "b;;\r\n1,5;\"x;\r\n\"\"\";;\r\n;;;\r\n",
         "[{'a':1.5,'b':'x;\\n\\''}]"},
        {"\n,,\n,a,b\r,1\r", "[{'a':1}]"},
        {"sep=;\na,b;c\n1;2", "[{'a,b':1,'c':2}]"},
        {"a\tb\tc\n\t5\" sword\t[\"x\",1]", "[{'b':'5\\' sword','c':['x',1]}]"},
        {"a\n\"x, y\"\n", "[{'a':'x, y'}]"},
        {"p.coins,p.gems,Max. hp,No.\n1,,2,3\n,,4,", "[{'p':{'coins':1},'Max. hp':2,'No.':3},"
                                                     "{'Max. hp':4}]"},
        {"m.2.id,m.1.id,m.3.id\n7,6,\n8,,", "[{'m':[{'id':6},{'id':7}]},{'m':[null,{'id':8}]}]"},
        {"m[0][0],m[0][1],m[1].x,m\n1,2,3,\n,,,[]", "[{'m':[[1,2],{'x':3}]},{'m':[]}]"},
        {"1,odds.10,odds.20\n5,6,7", "[{'1':5,'odds':{'10':6,'20':7}}]"},
        {"a,b,c,d,e,f\n007,12E3,1.2.3,50%,[Boss] Rat,1 200",
         "[{'a':'007','b':'12E3','c':'1.2.3','d':'50%','e':'[Boss] Rat','f':'1 200'}]"},
        {"a:text,b:whole,c:decimal,d:whole\n7,1.400,1.125,\"101,102,103\"",
         "[{'a':'7','b':1400,'c':1.125,'d':101102103}]"},
        {"a;b;c;d;e;f\n1.234,5;1\xE2\x80\xAF"
         "234;1’234.5;1,23,456;−0,125;1,5E+03",
         "[{'a':1234.5,'b':1234,'c':1234.5,'d':123456,'e':-0.125,'f':1500}]"},
        {"a;b\n1.400;1.400\n2,5;2.5", "[{'a':1400,'b':1.4},{'a':2.5,'b':2.5}]"},
        {"a\n100\n099", "[{'a':'100'},{'a':'099'}]"},
        {"w,n\nx,1\ny,2\ntotal,5\nz,8",
         "[{'w':'x','n':1},{'w':'y','n':2},{'w':'total','n':5},{'w':'z','n':8}]"},
        {"a\n9007199254740993", "[{'a':9007199254740993}]"},
        {"a,b,c,d\nTrue,WAHR,FAUX,SAND\nFALSE,FALSCH,PAS,SAND",
         "[{'a':true,'b':true,'c':'FAUX','d':'SAND'},{'a':false,'b':false,'c':'PAS','d':'SAND'}]"},
    };
    for (size_t i = 0; i < UM_COUNT_OF(cases); i++)
        assert_string_equal(parse(*state, um_text_of(cases[i][0])),
                            test_pack_requote(*state, cases[i][1]));
}

static void what_could_be_misread_is_named(void **state) {
    static const char *const cases[][2] = {
        {" \n,,\n", "t.csv: is empty"},
        {"a,b\n\n1,1.400", "t.csv, row 3, column B (b): 1.400 can be read in two ways"},
        {"a;b\n1.2;1.400", "column B (b): 1.400 can be read in two ways"},
        {"a;b\n1;101,102,103", "101,102,103 can be read in two ways"},
        {"a\n1.23457E+11", "has lost digits"},
        {"a\n12345678901234567890123", "is too large"},
        {"id,hp\nx,10\ny,25\n\nTotal,35", "t.csv, row 5: adds up the rows above it"},
        {"id;name;kg\n1;x;1,25\n2;y;2,5\n;SUMME:;3,76", "row 4: adds up"},
        {"id,name\nx,X\ny,Y\nTotal,2", "row 4: adds up"},
        {"a\n#REF!", "row 2, column A (a): #REF! is a formula's error"},
        {"a\n{“b”:1}", "straight double quotes"},
        {"a,b, a\n", "row 1, column C (a): an earlier column has that name"},
        {"a,a.b\n1,2", "column A (a): is filled in, and so is"},
        {"Stages\nid;score\n1;2", "row 2, column B: the column has no name"},
        {"a,,b\n1,2,3", "row 2, column B: the column has no name"},
        {"a,b,c\n1,2,5,", "row 2: has 4 cells, and the row of names 3"},
        {"a,b\n1,\"x\n2,y", "row 2, column B: a cell that starts with a quote"},
        {"a,b\n\"Hi\" there,\"x\"", "row 2, column A: a cell that starts with a quote"},
        {"a\nb\nK\xE4se", "t.csv, line 3: is not UTF-8"},
        {"a.b.c.d.e.f.g.h.i", "more than 8 parts"},
        {"a\n[[[[[[[[[[[[[[[[[[[1]]]]]]]]]]]]]]]]]]]", "nested more than 20 deep"},
    };
    for (size_t i = 0; i < UM_COUNT_OF(cases); i++)
        assert_contains(um_text_of(parse(*state, um_text_of(cases[i][0]))), cases[i][1]);
    assert_string_equal(parse(*state, (um_text){"\xFE\xFF\0a\0\n\xAC\0", 8}), "[{\"a\":\"가\"}]");
    assert_contains(um_text_of(parse(*state, (um_text){"a\0\n\0", 4})), "is not UTF-8");
}

static void a_column_of_mixed_types_is_warned_of(void **state) {
    test_pack_outcome *self = *state;
    parse(self, um_text_of("a,b:any\n1,1\n2.5,x"));
    assert_int_equal(self->warnings.size, 0);
    parse(self, um_text_of("a\n1\n1O"));
    assert_contains(um_buffer_text(&self->warnings),
                    "t.csv, row 3: \"a\" is a string here, and a number above");
}

// Names of that many digits, above rows that fill in only the first column.
static const char *parse_large(test_pack_outcome *self, int columns, int digits, int rows) {
    um_buffer text = {0};
    for (int i = 0; i < columns; i++)
        um_buffer_printf(&text, "%s%0*d", i ? "," : "", digits, i);
    for (int i = 0; i < rows; i++)
        um_buffer_append_string(&text, "\n1");
    const char *result = parse(self, um_buffer_text(&text));
    um_buffer_fini(&text);
    return result;
}

static void sheets_have_limits(void **state) {
    enum { ROWS = SHEET_CELLS_MAX / SHEET_COLUMNS_MAX };
    assert_int_equal(*parse_large(*state, SHEET_COLUMNS_MAX, 1, ROWS), '[');
    assert_contains(um_text_of(parse_large(*state, SHEET_COLUMNS_MAX, 1, ROWS + 1)),
                    "more than 4194304 cells");
    assert_contains(um_text_of(parse_large(*state, SHEET_COLUMNS_MAX + 1, 1, 1)),
                    "more than 1024 columns");
    assert_int_equal(*parse_large(*state, 1, UM_FILE_BYTES_MAX / 64, 63), '[');
    assert_contains(um_text_of(parse_large(*state, 1, UM_FILE_BYTES_MAX / 64, 64)),
                    "over the limit");
    assert_int_equal(*parse(*state, um_text_of("a.b.c.d.e.f.g.h\n1")), '[');
}

// --- In a pack

#define COINS \
    { "wallet/currency.json", "[{\"id\":\"coins\"}]" }

// The fault, or else the warnings.
static um_text compile(test_pack_outcome *self, const test_pack_file *files, bool is_sound) {
    um_buffer_clear(&self->warnings);
    assert_int_equal(test_pack_try(files, NULL, &self->warnings, &self->why), is_sound);
    return is_sound ? um_buffer_text(&self->warnings) : um_text_of(self->why.text);
}

static void a_pack_is_the_same_as_from_json(void **state) {
    (void)state;
    um_buffer csv = test_pack_of(TEST_PACK_FILES(
        {"wallet/Currencies.CSV", "id\n7\n"}, {"wallet/item.tsv", "id\tname\n007\t1.50\nx\tTRUE"},
        {"wallet/shop.csv", "id,price.7\n007,10"}, {"custom/a.csv", "n,at.0\n1.5,true"}));
    um_buffer json = test_pack_of(
        TEST_PACK_FILES({"wallet/currency.json", "[{\"id\":\"7\"}]"},
                        {"wallet/item.json",
                         "[{\"id\":\"007\",\"name\":\"1.50\"},{\"id\":\"x\",\"name\":\"TRUE\"}]"},
                        {"wallet/shop.json", "[{\"id\":\"007\",\"price\":{\"7\":10}}]"},
                        {"custom/a.json", "[{\"n\":1.5,\"at\":[true]}]"}));
    assert_true(um_text_equal(um_buffer_text(&csv), um_buffer_text(&json)));
    um_buffer_fini(&csv);
    um_buffer_fini(&json);
}

static void a_later_fault_has_the_spreadsheets_row(void **state) {
    assert_contains(
        compile(*state,
                TEST_PACK_FILES({"wallet/item.csv", "id,name,maxOwned\na,\"b\nc\",1\n\nd,,9 pcs"}),
                false),
        "wallet: item.csv, row 4: \"maxOwned\" must be a number, not \"9 pcs\"");
}

static void a_file_meant_as_a_table_is_never_passed_over(void **state) {
    static const char *const lookalikes[] = {
        "wallet/shop.xlsx",       "wallet/Shops.ods",    "wallet/shop - Sheet1.csv",
        "wallet/Game - shop.csv", "wallet/shop (1).csv", "wallet/shop.csv.txt",
        "wallet/shop.txt",        "wallet/offer.xls",    "wallet/shop-Sheet1.csv"};
    for (size_t i = 0; i < UM_COUNT_OF(lookalikes); i++) {
        test_pack_file file = {lookalikes[i], "id\tprice\n"};
        assert_contains(compile(*state, TEST_PACK_FILES(COINS, file), false),
                        "must be saved as CSV and named");
        um_text warnings =
            compile(*state, TEST_PACK_FILES(COINS, file, {"wallet/shop.csv", "id"}), true);
        assert_contains(warnings, file.path);
    }
    static const char *const unread[] = {"shop.csv",      "wallet/prices.csv",
                                         "custom/a.xlsx", "custom/more/a.csv",
                                         "pack.xlsx",     "custom/Game - a.csv"};
    for (size_t i = 0; i < UM_COUNT_OF(unread); i++)
        assert_contains(compile(*state, TEST_PACK_FILES(COINS, {unread[i], "a"}), true), unread[i]);
    static const char *const refused[][2] = {{"wallet/currency.csv", "keep one"},
                                             {"wallet/currencys.tsv", "keep one"},
                                             {"custom/a.csv", "keep one"},
                                             {"boards.csv", "must be JSON"},
                                             {"wallet/shop.csv", "is a workbook"}};
    for (size_t i = 0; i < UM_COUNT_OF(refused); i++)
        assert_contains(
            compile(*state,
                    TEST_PACK_FILES(COINS, {"custom/a.json", "1"}, {refused[i][0], "PK\3\4"}),
                    false),
            refused[i][1]);
    um_text warnings =
        compile(*state,
                TEST_PACK_FILES(COINS, {"wallet/_shop.xlsx", "a"}, {"wallet/~$shop.xlsx", "a"},
                                {"wallet/shop.txt", "Notes"}, {"wallet/item.csv", "id"},
                                {"custom/word.csv", "a"}, {"custom/words.csv", "a"}),
                true);
    assert_int_equal(warnings.size, 0);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, test_pack_set_up, test_pack_tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_sheet_means_what_its_json_would),
        TEST(what_could_be_misread_is_named),
        TEST(a_column_of_mixed_types_is_warned_of),
        TEST(sheets_have_limits),
        TEST(a_pack_is_the_same_as_from_json),
        TEST(a_later_fault_has_the_spreadsheets_row),
        TEST(a_file_meant_as_a_table_is_never_passed_over),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
