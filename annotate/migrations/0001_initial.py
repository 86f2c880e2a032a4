import annotate.models.fields
import django.contrib.auth.models
import django.contrib.auth.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('auth', '0012_alter_user_first_name_max_length'),
    ]

    operations = [
        migrations.CreateModel(
            name='Project',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('slug', models.SlugField(allow_unicode=True, max_length=80, unique=True)),
                ('name', models.TextField()),
                ('description', models.TextField(default='')),
                ('guidelines', models.TextField(default='')),
                ('seed', models.TextField()),
                ('labels_wanted', models.PositiveIntegerField(default=1)),
                ('overlap_share', models.FloatField(default=1)),
                ('reservation_minutes', models.PositiveIntegerField(default=15)),
                ('gold_share', models.FloatField(default=0.1)),
                ('good_kappa', models.FloatField(default=0.6)),
                ('poor_kappa', models.FloatField(default=0.4)),
                ('target_margin', models.FloatField(default=0.05)),
                ('alt_test_epsilon', models.FloatField(default=0.15)),
                ('question_count', models.BigIntegerField(default=0)),
                ('answer_count', models.BigIntegerField(default=0)),
                ('queue_epoch', models.BigIntegerField(default=0)),
                ('created', models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name='User',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('password', models.CharField(max_length=128, verbose_name='password')),
                ('last_login', models.DateTimeField(blank=True, null=True, verbose_name='last login')),
                ('is_superuser', models.BooleanField(default=False, help_text='Designates that this user has all permissions without explicitly assigning them.', verbose_name='superuser status')),
                ('username', models.CharField(error_messages={'unique': 'A user with that username already exists.'}, help_text='Required. 150 characters or fewer. Letters, digits and @/./+/-/_ only.', max_length=150, unique=True, validators=[django.contrib.auth.validators.UnicodeUsernameValidator()], verbose_name='username')),
                ('first_name', models.CharField(blank=True, max_length=150, verbose_name='first name')),
                ('last_name', models.CharField(blank=True, max_length=150, verbose_name='last name')),
                ('email', models.EmailField(blank=True, max_length=254, verbose_name='email address')),
                ('is_staff', models.BooleanField(default=False, help_text='Designates whether the user can log into this admin site.', verbose_name='staff status')),
                ('is_active', models.BooleanField(default=True, help_text='Designates whether this user should be treated as active. Unselect this instead of deleting accounts.', verbose_name='active')),
                ('date_joined', models.DateTimeField(default=django.utils.timezone.now, verbose_name='date joined')),
                ('groups', models.ManyToManyField(blank=True, help_text='The groups this user belongs to. A user will get all permissions granted to each of their groups.', related_name='user_set', related_query_name='user', to='auth.group', verbose_name='groups')),
                ('user_permissions', models.ManyToManyField(blank=True, help_text='Specific permissions for this user.', related_name='user_set', related_query_name='user', to='auth.permission', verbose_name='user permissions')),
            ],
            options={
                'verbose_name': 'user',
                'verbose_name_plural': 'users',
                'abstract': False,
            },
            managers=[
                ('objects', django.contrib.auth.models.UserManager()),
            ],
        ),
        migrations.CreateModel(
            name='AuditEntry',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('time', models.DateTimeField(default=django.utils.timezone.now)),
                ('actor', models.TextField()),
                ('project', models.TextField(db_index=True)),
                ('action', models.TextField()),
                ('detail', models.JSONField(default=dict, encoder=annotate.models.fields.ReadableJSON)),
            ],
        ),
        migrations.CreateModel(
            name='Queue',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='queues', to='annotate.project')),
                ('kind', models.TextField(choices=[('random', 'Random'), ('targeted', 'Targeted'), ('gold', 'Gold'), ('practice', 'Practice')])),
                ('name', models.TextField(default='')),
                ('criteria', models.JSONField(encoder=annotate.models.fields.ReadableJSON)),
                ('people', models.JSONField(default=list, encoder=annotate.models.fields.ReadableJSON)),
                ('closed', models.BooleanField(default=False)),
                ('wanted', models.BigIntegerField(default=0)),
                ('done', models.BigIntegerField(default=0)),
                ('created', models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                'ordering': ['id'],
            },
        ),
        migrations.CreateModel(
            name='Batch',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='batches', to='annotate.project')),
                ('user', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('state', models.TextField(choices=[('uploaded', 'Uploaded'), ('waiting', 'Waiting'), ('running', 'Running'), ('complete', 'Complete'), ('failed', 'Failed')], default='running')),
                ('files', models.JSONField(default=list, encoder=annotate.models.fields.ReadableJSON)),
                ('options', models.JSONField(default=dict, encoder=annotate.models.fields.ReadableJSON)),
                ('summary', models.JSONField(default=dict, encoder=annotate.models.fields.ReadableJSON)),
                ('error', models.TextField(default='')),
                ('rows_read', models.BigIntegerField(default=0)),
                ('share_read', models.FloatField(default=0)),
                ('tidied', models.BooleanField(default=False)),
                ('created', models.DateTimeField(default=django.utils.timezone.now)),
                ('heartbeat', models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                'constraints': [models.UniqueConstraint(condition=models.Q(('state', 'running')), fields=('project',), name='one_import_at_once')],
            },
        ),
        migrations.CreateModel(
            name='Membership',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='memberships', to='annotate.project')),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='memberships', to=settings.AUTH_USER_MODEL)),
                ('role', models.TextField(choices=[('annotator', 'Annotator'), ('reviewer', 'Reviewer'), ('manager', 'Manager')])),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('project', 'user'), name='one_role_per_project')],
            },
        ),
        migrations.CreateModel(
            name='Link',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('digest', models.TextField(unique=True)),
                ('purpose', models.TextField(choices=[('setup', 'Setup'), ('sign-in', 'Sign In'), ('invite', 'Invite'), ('reset', 'Reset')])),
                ('user', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('project', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotate.project')),
                ('role', models.TextField(choices=[('annotator', 'Annotator'), ('reviewer', 'Reviewer'), ('manager', 'Manager')], default='')),
                ('issuer', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('expires', models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name='ApiToken',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='tokens', to=settings.AUTH_USER_MODEL)),
                ('name', models.TextField(default='')),
                ('digest', models.TextField(unique=True)),
                ('created', models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name='Amendment',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('batch', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='amendments', to='annotate.batch')),
                ('kind', models.TextField(choices=[('fill', 'Fill'), ('replace', 'Replace'), ('sample', 'Sample')])),
                ('model', models.TextField()),
                ('target', models.BigIntegerField()),
                ('changes', models.JSONField(encoder=annotate.models.fields.ReadableJSON)),
            ],
        ),
        migrations.CreateModel(
            name='UploadPiece',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('batch', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='pieces', to='annotate.batch')),
                ('file', models.PositiveIntegerField()),
                ('content', models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name='Criterion',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('batch', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotate.batch')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='criteria', to='annotate.project')),
                ('name', models.TextField()),
                ('unit', models.TextField(default='answer')),
                ('question', models.TextField(default='')),
                ('options', models.JSONField(encoder=annotate.models.fields.ReadableJSON)),
                ('version', models.PositiveIntegerField(default=1)),
                ('earlier_versions', models.JSONField(default=list, encoder=annotate.models.fields.ReadableJSON)),
                ('retired', models.BooleanField(default=False)),
            ],
            options={
                'ordering': ['id'],
                'constraints': [models.UniqueConstraint(fields=('project', 'name'), name='one_criterion_per_name')],
            },
        ),
        migrations.CreateModel(
            name='Question',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('batch', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotate.batch')),
                ('project', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='questions', to='annotate.project')),
                ('key', models.TextField(default='')),
                ('digest', models.TextField()),
                ('rank', models.BigIntegerField()),
                ('sealed', models.BooleanField()),
                ('text', models.TextField()),
                ('history', models.JSONField(default=list, encoder=annotate.models.fields.ReadableJSON)),
                ('references', models.JSONField(default=list, encoder=annotate.models.fields.ReadableJSON)),
                ('meta', models.JSONField(default=dict, encoder=annotate.models.fields.ReadableJSON)),
                ('passages', models.JSONField(default=list, encoder=annotate.models.fields.ReadableJSON)),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('project', 'digest'), name='one_question_per_digest')],
            },
        ),
        migrations.CreateModel(
            name='System',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('batch', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotate.batch')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='systems', to='annotate.project')),
                ('name', models.TextField()),
                ('model', models.TextField(default='')),
            ],
            options={
                'ordering': ['id'],
                'constraints': [models.UniqueConstraint(fields=('project', 'name'), name='one_system_per_name')],
            },
        ),
        migrations.CreateModel(
            name='Rater',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('batch', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotate.batch')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='raters', to='annotate.project')),
                ('name', models.TextField()),
                ('saw_verdicts_at', models.DateTimeField(null=True)),
                ('last_saw_verdicts_at', models.DateTimeField(null=True)),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('project', 'name'), name='one_rater_per_name')],
            },
        ),
        migrations.CreateModel(
            name='Answer',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('batch', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotate.batch')),
                ('project', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='answers', to='annotate.project')),
                ('question', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='answers', to='annotate.question')),
                ('digest', models.TextField()),
                ('position', models.BigIntegerField()),
                ('overlap_draw', models.FloatField()),
                ('text', models.TextField()),
                ('statements', models.JSONField(encoder=annotate.models.fields.ReadableJSON, null=True)),
                ('contexts', models.JSONField(default=list, encoder=annotate.models.fields.ReadableJSON)),
            ],
            options={
                'indexes': [models.Index(fields=['project', 'position'], name='answers_in_order')],
                'constraints': [models.UniqueConstraint(fields=('question', 'digest'), name='one_answer_per_digest')],
            },
        ),
        migrations.CreateModel(
            name='ReferenceEdit',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('batch', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotate.batch')),
                ('question', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='reference_edits', to='annotate.question')),
                ('rater', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotate.rater')),
                ('before', models.JSONField(encoder=annotate.models.fields.ReadableJSON)),
                ('after', models.JSONField(encoder=annotate.models.fields.ReadableJSON)),
                ('note', models.TextField(default='')),
                ('time', models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Bookmark',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('queue', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotate.queue')),
                ('rater', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotate.rater')),
                ('position', models.BigIntegerField()),
                ('epoch', models.BigIntegerField()),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('queue', 'rater'), name='one_bookmark')],
            },
        ),
        migrations.CreateModel(
            name='Submission',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('batch', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotate.batch')),
                ('system', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='submissions', to='annotate.system')),
                ('question', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='submissions', to='annotate.question')),
                ('answer', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='submissions', to='annotate.answer')),
                ('latency_ms', models.FloatField(null=True)),
                ('wave', models.PositiveIntegerField(default=0)),
                ('sampled_in', models.PositiveIntegerField(null=True)),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('answer', 'system'), name='one_submission_per_answer')],
            },
        ),
        migrations.CreateModel(
            name='Label',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('batch', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotate.batch')),
                ('answer', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='labels', to='annotate.answer')),
                ('criterion', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='labels', to='annotate.criterion')),
                ('part', models.TextField(default='')),
                ('rater', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='labels', to='annotate.rater')),
                ('value', models.TextField()),
                ('note', models.TextField(default='')),
                ('seconds', models.FloatField(null=True)),
                ('source', models.TextField(choices=[('random', 'Random'), ('queue', 'Queue'), ('gold', 'Gold'), ('practice', 'Practice'), ('manual', 'Manual'), ('import', 'Import'), ('adjudication', 'Adjudication')])),
                ('blind', models.BooleanField(default=True)),
                ('rubric_version', models.PositiveIntegerField(default=1)),
                ('time', models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Skip',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('batch', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotate.batch')),
                ('answer', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='skips', to='annotate.answer')),
                ('rater', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='skips', to='annotate.rater')),
                ('reason', models.TextField(default='')),
                ('time', models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Flag',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('batch', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotate.batch')),
                ('answer', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='flags', to='annotate.answer')),
                ('rater', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotate.rater')),
                ('note', models.TextField(default='')),
                ('resolved', models.BooleanField(default=False)),
                ('time', models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Standing',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('criterion', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='standings', to='annotate.criterion')),
                ('answer', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='standings', to='annotate.answer')),
                ('part', models.TextField(default='')),
                ('position', models.BigIntegerField()),
                ('value', models.TextField()),
                ('merged', models.TextField()),
                ('final', models.TextField()),
                ('disputed', models.BooleanField()),
                ('settled', models.BooleanField()),
            ],
            options={
                'indexes': [models.Index(fields=['criterion', 'position'], name='standings_in_order'), models.Index(condition=models.Q(('disputed', True)), fields=['criterion', 'position'], name='open_disputes'), models.Index(condition=models.Q(('settled', True)), fields=['criterion', 'position'], name='settlements')],
                'constraints': [models.UniqueConstraint(fields=('answer', 'criterion', 'part'), name='one_standing')],
            },
        ),
        migrations.CreateModel(
            name='Slot',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('queue', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='slots', to='annotate.queue')),
                ('answer', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='slots', to='annotate.answer')),
                ('number', models.PositiveIntegerField()),
                ('position', models.BigIntegerField()),
                ('rater', models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='slots', to='annotate.rater')),
                ('expires', models.DateTimeField(default=django.utils.timezone.now)),
                ('done', models.BooleanField(default=False)),
            ],
            options={
                'indexes': [models.Index(condition=models.Q(('done', False)), fields=['queue', 'position', 'answer'], name='open_slots'), models.Index(condition=models.Q(('done', False)), fields=['rater'], name='held_slots')],
                'constraints': [models.UniqueConstraint(fields=('answer', 'queue', 'number'), name='one_slot_per_number'), models.UniqueConstraint(fields=('answer', 'queue', 'rater'), name='one_slot_per_rater')],
            },
        ),
        migrations.CreateModel(
            name='Gold',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('batch', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotate.batch')),
                ('answer', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='golds', to='annotate.answer')),
                ('criterion', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='golds', to='annotate.criterion')),
                ('value', models.TextField()),
                ('explanation', models.TextField(default='')),
                ('practice', models.BooleanField(default=False)),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('answer', 'criterion'), name='one_gold_value')],
            },
        ),
    ]
