from pathlib import Path

import pytest

from bovw.data.dataset import from_folders
from bovw.support.errors import InputError

NAMED, NUMBERED = {"ant": [1, 3], "bee": [2, 4]}, {"1": [1, 3], "2": [2, 4]}


@pytest.fixture(autouse=True)
def _pictures():
    for folder in ("train_images", "test_images"):
        Path(folder).mkdir()
        for number in range(5):
            Path(folder, f"{number}.jpg").touch()


def read(text, name="train.csv", **options):
    Path(name).write_text(text.replace(" / ", "\n"), "utf-8")
    dataset = from_folders(name, **options)
    return {own: [Path(p.name) for p in dataset.list_class(own)] for own in dataset.classes}


def within(folder, classes):
    return {name: [Path(folder, f"{n}.jpg") for n in own] for name, own in classes.items()}


@pytest.mark.parametrize(
    ("text", "classes"),
    [
        ("id,label / 1,ant / 2,bee / 3,ant / 4,bee", NAMED),
        ("4.jpg,bee / 3.jpg,ant / 2.jpg,bee / 1.jpg,ant / 1.jpg,ant", NAMED),
        ("\ufeffMy ants /  / Art;Bild / ant; 1 / bee;2 / ; / ant;3 / bee;4", NAMED),
        (",image,age,class / 0,1,7,ant / 1,2,7,bee / 2,3,7,ant / 3,4,8,bee", NAMED),
        ("class id,file,labels / 0,1,ant / 1,2,bee / 0,3,ant / 1,4,bee", NAMED),
        ("image_id,ant,bee / 1,1.0,0.0 / 2,0E+00,1.000e+00 / 3,1.0,0.0 / 4,0.0,1.0", NAMED),
        ("label,id / 1,1 / 2.0,2 / 1,3 / 2,4", NUMBERED),
        ("1,1 / 2,2 / 1,3 / 2,4", NUMBERED),
        ("id,has_ant / 1,1 / 2,0", {"0": [2], "1": [1]}),
    ],
)
def test_tables_as_they_are_shipped(text, classes):
    assert read(text) == within("train_images", classes)


def test_splits_by_the_files_name_or_by_a_column():
    assert read("1,ant / 2,bee / 3,ant / 4,bee", "test.csv") == within("test_images", NAMED)
    text = "id,label,split / 1,ant,train / 2,bee,train / 3,ant,test"
    assert read(text) == within("train_images", {"ant": [1], "bee": [2]})
    assert read(text, purpose="test") == within("train_images", {"ant": [3]})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,label / 1,ant / 9,bee", "line 3: the picture 9 is missing"),
        ("9,ant / 1,ant / 2,bee", "line 1: the picture 9 is missing"),
        ("id,label / 1,ant / 2,", "line 3: 2 has no class"),
        ("id,label,age / 1,,7 / 2,,7", "line 2: 1 has no class"),
        ("id,label / 1,ant / 1,bee", "line 3: 1 has another class"),
        ("id,ant,bee / 1,1,1 / 2,0,1", "line 2: 1 has the classes ant and bee"),
        ("id,kind,site / 1,a,x / 2,a,y / 3,b,y", "could be in kind and site"),
        ("id,label / 1,ant, red / 2,bee", "line 2 has more cells"),
        ("id,label / x,ant / y,bee", "names no picture"),
        ("id / 1 / 2", "lists no labels"),
    ],
)
def test_faults_are_named(text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_an_id_in_two_folders_is_not_guessed():
    with pytest.raises(InputError, match="could be any of"):
        read("id,label / 1,ant / 2,bee", "labels.csv")


@pytest.mark.parametrize(
    ("text", "classes"),
    [
        ("id,image_id,label / 0,4,bee / 1,3,ant / 2,2,bee / 3,1,ant", NAMED),
        (",key,label / 0,4,bee / 1,3,ant / 2,2,bee / 3,1,ant", NAMED),
        ("Unnamed: 0,id,kind / 0,4,bee / 1,3,ant / 2,2,bee / 3,1,ant", NAMED),
        ("0,1 / 1.jpg,ant / 2.jpg,bee / 3.jpg,ant / 4.jpg,bee", NAMED),
        ("id,label / 001,ant / 2.0,bee / 3.0,ant / 04,bee", NAMED),
        ("id,label,day,night / 1,ant,0,1 / 2,bee,0,1 / 3,ant,1,0 / 4,bee,1,0", NAMED),
        ("id,kind,width / 1,ant,9 / 2,bee,9 / 3,ant,9 / 4,bee,9", NAMED),
        ("id,label,category / 1,ant,x / 2,bee,x / 3,ant,y / 4,bee,y", NAMED),
        ("path,label / 1,'-1 / 2,'+1", {"+1": [2], "-1": [1]}),
        ("image,big,label / 1,2.jpg,ant / 2,1.jpg,bee", {"ant": [1], "bee": [2]}),
        ("image_id,mask,label / 1,2.jpg,ant / 2,1.jpg,bee", {"ant": [1], "bee": [2]}),
        ("id,target,other / 1,1,0 / 2,0,1", {"other": [2], "target": [1]}),
        ("id,label / 1,+ / 2,-", {"+": [1], "-": [2]}),
        ("id,label,category / 1,ant,train / 2,bee,test", {"ant": [1]}),
        ("id,label / 1,A / 2,a", {"A": [1], "a": [2]}),
        ("id,label / 1,none / 2,sea horse", {"none": [1], "sea horse": [2]}),
        ("id,check / 1,valid / 2,invalid", {"invalid": [2], "valid": [1]}),
        ("id,kind / 1,bus / 2,train", {"bus": [1], "train": [2]}),
        ("id,label,split / 1,ant,Train / 2,bee,train / 3,ant,TEST", {"ant": [1], "bee": [2]}),
        ("id,label,stage / 1,ant,train / 2,bee,train / 3,ant,val", {"ant": [1], "bee": [2]}),
        ("id,label,Usage / 1,ant,Training / 3,ant,PublicTest", {"ant": [1]}),
        ("1,ant,train / 2,bee,train / 3,ant,test", {"ant": [1], "bee": [2]}),
    ],
)
def test_each_picture_gets_its_own_label_and_split(text, classes):
    assert read(text) == within("train_images", classes)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,key,label / 0,2,ant / 1,3,bee / 2,4,ant", "columns id and key"),
        ("id,image,label / 1,x.jpg,ant / 2,y.jpg,bee", "column image has 'x.jpg'"),
        ("id,label / 1,ant / 1.23457E+11,bee", "line 3: a spreadsheet has rounded"),
        ("id,scene,day,night / 1,a,0,1 / 2,a,1,0 / 3,b,0,1", "in scene, day and night"),
        ("id,label / 1,ant / 2,NA", "line 3: 'NA' stands for a missing class"),
        ("id,label / 1,ant / 2,ant\0", "line 3: .* control character"),
        ("id,label / 1,ant / 2,ant|wasp", "lists the classes ant and wasp"),
        ("id,label / 1,Ant / 2,ant / 3,ant", "line 2: 'Ant' is spelt 'ant'"),
        ("id,label / 1,ant / 2,bee / 3,ant bee", "line 4: 'ant bee' lists the classes"),
        ("id,label / 1,red ant / 2,bee / 3,bee|red ant", "lists the classes bee and red ant"),
        ("id,label,split / 1,ant,train / 2,bee, / 3,ant,test", "line 3: the column split"),
        ("id,label,split / 1,ant,train / 2,bee,tset", "line 3: .* has 'tset'"),
        ("id,label,split / 1,ant,0 / 2,bee,2", "line 2: the column split"),
        ("id,label,use / 1,ant, / 2,bee,test", "use seems to mark a split"),
        ("id,label,role / 1,ant,train / 2,bee,unseen", "role seems to mark a split"),
        ("id,label,isTest / 1,ant,TRUE / 2,bee,NA / 3,bee,FALSE", "isTest seems to mark"),
        ("id,kind,sex / 1,good,f / 2,good,m / 3,good,m", "could be in kind and sex"),
        ("idx,label / 3,ant / 4,bee", "idx is taken for row numbers"),
        ("id,label,use / 1,ant,train / 2,bee,test / 3,bee,skip", "line 4: the column use"),
        ("id,label,is_valid / 1,ant,False / 2,bee,True", "is_valid seems to mark a split"),
        ("id,label,split / 1,ant,test / 2,bee,test", "no train split"),
    ],
)
def test_doubtful_cells_and_columns_are_named(text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_the_pictures_folders_give_the_splits_of_a_table_without_any():
    text = "path,label / train_images/1.jpg,ant / train_images/2.jpg,bee / test_images/3.jpg,ant"
    assert read(text, "all.csv") == within("train_images", {"ant": [1], "bee": [2]})
    assert read(text, "all.csv", purpose="test") == within("test_images", {"ant": [3]})


def test_test_pictures_among_others_are_named():
    Path("other.jpg").touch()
    with pytest.raises(InputError, match="lists test pictures"):
        read("path,label / other.jpg,ant / test_images/3.jpg,bee", "all.csv")


def test_a_models_own_classes_are_taken_as_they_stand():
    assert list(read("id,label / 1,NA / 2,1.0", known=["NA", "1.0"])) == ["1.0", "NA"]


def test_a_training_table_takes_no_id_from_the_test_folder():
    Path("test_images/7.jpg").touch()
    Path("test_images/8.jpg").touch()
    with pytest.raises(InputError, match="names no picture"):
        read("id,label / 7,ant / 8,bee")
